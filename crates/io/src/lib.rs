//! Arrays whose type is known only at run time, the files that hold them, and the type that an operation on several
//! computes in.
//!
//! ```
//! use inbounds_io::{DType, Field, Source, TextOptions, unify};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("x.csv");
//! std::fs::write(&path, "a;b\n1,5;2\n3;4\n")?;
//!
//! let mut x = Source::from(path.into_os_string()).load(TextOptions::default())?;
//! assert_eq!(unify(None, Field::Real, &mut [&mut x])?, DType::Float64);
//! assert_eq!(x.matrix::<f64>("X", None)?, ndarray::array![[1.5, 2.0], [3.0, 4.0]]);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! It serves the front ends of inbounds, and is not a stable interface. It prints nothing: notes and progress go to
//! the [`report::Listener`].

mod array;
mod files;
mod input;
mod promotion;
pub mod report;
mod unsigned;

pub use array::{Array, Bool, DType, Order, Scalar, Value};
pub use files::{
    Decimal, Destination, Model, NumberedHeader, OutputFile, Rows, Source, TextOptions, TiConfig,
    parse_number,
};
pub use input::Input;
pub use promotion::{Field, Usage, unify};

#[doc(hidden)]
pub use inbounds_runtime::{Complex as __Complex, f16 as __f16};
