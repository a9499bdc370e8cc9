//! The `inbounds` command, run as a user runs it, on the device that `INBOUNDS_DEVICE` names.

mod beamform;
mod copy;
mod fft;
mod files;
mod formats;
mod losses;
mod lu;
mod matmul;
mod matmul_batches;
mod matmul_bias;
mod matmul_complex;
mod meaning;
mod mlp;
mod outside;
mod radar;
mod scale;
mod support;
mod train;
mod usage;
