//! Plain data as a kernel's parameter.

/// A parameter that is any [`bytemuck::Pod`] type, such as an array or a `repr(C)` struct of numbers.
///
/// The host passes `ByValue(value)`, and the kernel may take it as `ByValue(name): ByValue<Type>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue<P>(pub P);
