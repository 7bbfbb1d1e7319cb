//! What must not compile, with the exact message, and the corrected twins that must.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and review the `.stderr` files.

#[test]
fn mistakes_get_their_message_and_their_twins_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui-tests/*/fail/*.rs");
    cases.pass("ui-tests/*/pass/*.rs");
}
