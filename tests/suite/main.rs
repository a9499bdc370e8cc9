//! One suite for the simulator and the GPU. `INBOUNDS_DEVICE=cuda` picks the GPU; otherwise it runs
//! on the simulator with all checks on.

mod faults;
mod kernels;
mod launch;
mod matmul;
mod matmul_cases;
mod mlp;
mod sanitizer;
mod support;
mod tensor;
