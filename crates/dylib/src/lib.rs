//! All of `inbounds` as one shared library. A program that names this crate links with it, and holds no shipped
//! kernel itself. The bundle's programs do so through their feature `__dylib`.

pub use inbounds;
