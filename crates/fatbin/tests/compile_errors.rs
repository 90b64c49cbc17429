//! What must not compile, and what users are told.

#[test]
fn unsound_or_mistyped_kernels_and_launches_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
