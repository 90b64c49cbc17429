#![no_main]

use fatbin_format::text::Printed;

libfuzzer_sys::fuzz_target!(|buffer: &[u8]| {
    let Some((header, words)) = buffer.split_first_chunk() else {
        return;
    };
    assert!(Printed::parse(*header).used_bytes() <= Printed::CAPACITY_BYTES);
    // Each line takes a word at least.
    assert!(Printed::lines(words).count() <= words.len() / 4);
});
