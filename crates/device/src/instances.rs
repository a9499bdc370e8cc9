//! Tables of a kernel's instances.

/// Declares tables with named fields, from which both a kernel's instances and the host's choice among them come.
///
/// ```
/// use inbounds_device::{instances, prelude::*};
///
/// instances! {
///     /// A tile of `LEN` elements pays from `FROM` elements on.
///     pub tiles = [{ T: f32 }, { T: f64 }] * [
///         { THREADS: 256, LEN: 1024, FROM: 1 << 16 },
///         { THREADS: 32, LEN: 32, FROM: 0 },
///     ];
/// }
///
/// #[kernel(threads = THREADS, instances = tiles)]
/// pub fn clear<T: Real, const THREADS: usize, const LEN: usize>(x: TileMut<T, Row, Tile1<LEN>>) {
///     x.cells().for_each(|cell| cell.set(T::ZERO));
/// }
///
/// fn main() {
///     assert_eq!(tiles!(T: f64 => (FROM, LEN)), [(65536, 1024), (0, 32)]);
/// }
/// ```
///
/// | in a table | rows |
/// |---|---|
/// | `{ NAME: value, .. }` | one, whose values are types or constant expressions |
/// | `[a, b]` | those of `a`, then those of `b` |
/// | `a * b` | each of `a` joined to each of `b` |
///
/// A kernel takes the fields that are named as its generic parameters, and several kernels can share a table.
///
/// The table is a macro. `table!(NAME: value, .. => expression)` is an array with the expression for each row
/// that has those values, as they are spelt. In it each field's name stands for its value, so it can launch
/// `clear::<T, THREADS, LEN>`. Names in a value are looked up where the table is used.
#[macro_export]
macro_rules! instances {
    ($($tables:tt)*) => {
        $crate::__define_tables! { $crate $($tables)* }
    };
}
