//! How many digits a product keeps.

/// How `f32` operands are multiplied. Sums are at least `f32` in each case, and the result is `f32`.
///
/// All but `Exact` need sm_80 or later, or the simulator. On sm_75, and for
/// an inner size below 16, they run as `Exact`. It prints as `exact`, `split`, `tf32` or `bf16`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// The operands as they are. This is the only choice for the other element types.
    #[default]
    Exact,
    /// As accurate as `Exact`, and about twice as fast on large matrices: each operand becomes three
    /// `bf16` parts that add up to it.
    ///
    /// Infinity and NaN come out as with `Exact`, unless a sum of finite terms overflows or nearly does.
    /// An operand below 2^-110 (8e-34) can be off by 2^-134.
    Split,
    /// Operands are rounded to 11 binary digits.
    Tf32,
    /// Operands are rounded to 8 binary digits.
    Bf16,
}

crate::ops::named::names!(Precision, "precision": Exact "exact", Split "split", Tf32 "tf32", Bf16 "bf16");
