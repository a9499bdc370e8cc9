//! One suite for the simulator and the GPU. `INBOUNDS_DEVICE=cuda` picks the GPU; otherwise it runs
//! on the simulator with all checks on.

mod atomics;
mod beamform;
mod beamform_arrays;
mod beamform_cases;
mod beamform_plan;
mod collectives;
mod copy;
mod copy_cases;
mod driver;
mod faults;
mod fft;
mod fragments;
#[path = "../../examples/gallery/tests/gallery.rs"]
mod gallery_kernels;
mod graphs;
mod hopper;
mod kernels;
mod launch;
mod layouts;
mod lines;
mod lu;
mod lu_cases;
mod maths;
mod matmul;
mod matmul_batches;
mod matmul_cases;
mod matmul_precision;
mod matmul_problem;
mod matmul_terms;
mod messages;
mod mlp;
mod promise;
mod queues;
mod radar;
mod raw;
mod reports;
mod sanitizer;
mod scale;
mod scenes;
mod stress;
mod structs;
mod support;
mod tensor;
mod train;
mod transfer;

#[cfg(feature = "__dylib")]
use inbounds_dylib as _;
