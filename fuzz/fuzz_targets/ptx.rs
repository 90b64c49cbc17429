#![no_main]

use fatbin_format::code_object::CodeObject;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // With a header in front, every input gets past the first check.
    if let Ok(object) = CodeObject::parse(&[b".version 6.3\n.target sm_75\n", text].concat()) {
        for pair in object
            .kernels
            .iter()
            .flat_map(|kernel| kernel.arguments.windows(2))
        {
            assert!(pair[0].offset + pair[0].size <= pair[1].offset);
        }
    }
});
