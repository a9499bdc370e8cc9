//! `inbounds._native`: the part of the Python package that is on the path of every call.
//!
//! An argument becomes an `Operand`. A `Call` finds the queue for its operands, checks what the borrow checker would,
//! and gives the work each as a `Staged` array on the device.

mod array;
mod call;
mod dtype;
mod error;
mod kernels;
mod operand;
mod ops;
mod queue;
mod staged;

/// The native part of inbounds. Use it through the package.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        array::{Array, asarray, zeros},
        error::KernelFault,
        kernels::{Kernel, Tiled, open_library},
        operand::set_tracing,
        ops::beamform::Plans,
        ops::elementwise::{copy, scale},
        ops::fft::fft,
        ops::lu::{cond, inv, lu, lu_solve, slogdet, solve},
        ops::matmul::{matmul, mlp},
        ops::radar::{Chain, read_config},
        ops::train::train,
        queue::{device, forked, release_memory, set_device, sync},
    };
    use pyo3::prelude::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    /// Of the sources of both sides of a launch.
    #[pymodule_export]
    const FINGERPRINT: &str = env!("FINGERPRINT");

    /// The path and the contents of each file that kernels are built with.
    #[pyfunction]
    fn sources() -> Vec<(&'static str, &'static [u8])> {
        const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
        SOURCES.to_vec()
    }

    /// Runs the `inbounds` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> i32 {
        py.detach(|| inbounds_cli::main(arguments)).into()
    }
}
