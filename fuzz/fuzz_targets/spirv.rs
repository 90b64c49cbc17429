#![no_main]

use fatbin_format::code_object::CodeObject;
use fatbin_format::code_object::spirv::{Archive, Common, Parameter};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes);
    // An archive states its members' sizes, so few changes of length would reach a module.
    let with_one_module = Archive::write(&Common::default(), &[bytes.to_vec()]);
    check(&with_one_module);
});

fn check(bytes: &[u8]) {
    let Ok(archive) = Archive::parse(bytes) else {
        return;
    };
    let statics = &archive.common.statics;
    assert!(statics.contents_at(usize::MAX).len() <= statics.bytes);

    for module in &archive.modules {
        let word_count = module.signature.words().count();
        for parameter in &module.parameters {
            // A launch indexes its words with these.
            if let Parameter::Value(position) | Parameter::Buffer(position) = *parameter {
                assert!(position < word_count);
            }
        }
    }

    if let Ok(object) = CodeObject::parse(bytes) {
        assert_eq!(object.kernels.len(), archive.modules.len());
    }
}
