//! The parsers of a few words each. What one accepts must display as a text that means the same.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use fatbin::{DeviceSpec, IpcHandle};
use fatbin_format::{Signature, Version};

libfuzzer_sys::fuzz_target!(|text: &str| {
    check_round_trip::<IpcHandle>(text);
    check_round_trip::<DeviceSpec>(text);
    check_round_trip::<Version>(text);
    check_signature(text);
});

fn check_round_trip<T: FromStr + Display + Debug + PartialEq>(text: &str) {
    let Ok(value) = text.parse::<T>() else {
        return;
    };
    let displayed = value.to_string();
    assert_eq!(displayed.parse::<T>().ok(), Some(value));
}

/// A signature is 32 hex digits, and then a letter for each word of a kernel's arguments.
fn check_signature(text: &str) {
    let Some(signature) = Signature::parse(text.as_bytes()) else {
        return;
    };
    assert_eq!(signature.as_bytes(), text.as_bytes());
    assert_eq!(signature.words().count(), text.len() - 32);
    assert!(signature.max_block_threads() <= 0xffff);
}
