#![no_main]

use fatbin_format::bundle::Bundle;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for bundle in Bundle::parse_all(bytes).flatten() {
        assert!(bundle.stored_bytes <= bytes.len());
        assert!(
            bundle
                .entries()
                .map(|(_, payload)| payload.len())
                .sum::<usize>()
                <= bundle.unpacked_bytes()
        );
        assert!(bundle.entries().all(|(id, _)| !id.contains('/')));
    }
});
