#![no_main]

use fatbin_format::code_object::CodeObject;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(object) = CodeObject::parse(bytes) {
        assert!(!object.header.file_name().contains('/'));
        let _ = object.header.runtime_needed();
    }
});
