//! What `#[derive(Element)]` relies on.

use super::Print;
pub use bytemuck::{Pod, Zeroable};

/// The seal on `Element`.
///
/// # Safety
/// The type must pass [`check_element`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` must derive `Element`, and cannot implement it by hand",
    note = "the derive checks that every bit pattern is a valid value"
)]
pub unsafe trait Plain: Print {}

/// A field's type in a struct that derives `Element`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of an `Element`, as not every bit pattern is a valid one",
    note = "fields are fixed-width numbers, other elements, and arrays of those"
)]
pub trait Field {}

#[diagnostic::do_not_recommend]
impl<T: Pod> Field for T {}

/// The size of a field.
pub const fn field_bytes<F: Field>() -> usize {
    size_of::<F>()
}

/// Checks a struct whose fields have `field_bytes` between them.
pub const fn check_element<T>(field_bytes: usize) {
    assert!(
        size_of::<T>() == field_bytes,
        "an `Element` can have no padding: order its fields from large to small, and fill what is left with another"
    );
    assert!(matches!(size_of::<T>(), 1..=256), "an `Element` has from 1 to 256 bytes");
    assert!(align_of::<T>() <= 16, "an `Element` is aligned to at most 16 bytes");
}

/// The largest power of two up to 16 that divides `bytes`.
pub const fn unit_of(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}
