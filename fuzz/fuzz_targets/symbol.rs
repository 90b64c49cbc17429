#![no_main]

use fatbin_format::code_object::names::{demangle, mangle};

libfuzzer_sys::fuzz_target!(|symbol: &str| {
    let name = demangle(symbol);
    assert!(name == symbol || mangle(&name) == symbol);
    let _ = demangle(&mangle(symbol));
});
