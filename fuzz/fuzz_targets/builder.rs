//! The small parsers that run during a build. They are private to their crates, so their files are compiled here again.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/fatbin-codegen/src/prepare/primitives/instructions/description.rs"]
mod description;
#[path = "../../crates/fatbin-macros/src/format_with.rs"]
mod format_with;
#[allow(dead_code)]
#[path = "../../crates/cargo-fatbin/src/host_target.rs"]
mod host_target;
#[path = "../../crates/fatbin-codegen/src/prepare/messages/template.rs"]
mod template;

use description::Description;
use host_target::HostTarget;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_template(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        check_host_target(text);
        check_instruction(text);
        check_format(text);
    }
});

/// No template is the start of another.
fn check_template(bytes: &[u8]) {
    if template::parse(bytes).is_some() {
        let cut_short = &bytes[..bytes.len() - 1];
        assert_eq!(template::parse(cut_short), None);
    }
}

/// Its name becomes that of a folder, and an argument of cargo.
fn check_host_target(text: &str) {
    let Ok(target) = text.parse::<HostTarget>() else {
        return;
    };
    let name = target.to_string();
    assert!(!name.contains(['/', '\\', ' ']));
    assert!(!name.starts_with(['-', '.']));
    assert_eq!(name.parse(), Ok(target));
}

fn check_instruction(text: &str) {
    let Ok(instruction) = Description::parse(text) else {
        return;
    };
    for parameter in instruction.parameters {
        assert!((1..=256).contains(&parameter.count));
    }
}

/// Whatever format `println!` takes, it expands to an expression.
fn check_format(format: &str) {
    let input = syn::parse_quote!(print, channel, "\n", #format, 1, width = 2);
    if let Ok(expansion) = format_with::expand(input) {
        syn::parse2::<syn::Expr>(expansion).unwrap();
    }
}
