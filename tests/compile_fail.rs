//! Misuses that must not compile, one to a file, each with its message.
//!
//! After a change of compiler, `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn misuses_do_not_compile() {
    trybuild::TestCases::new().compile_fail("compile-fail/*.rs");
}
