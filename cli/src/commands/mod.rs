//! One module for each subcommand, and those that several share.

mod antennas;
pub(crate) mod beamform;
mod beams;
pub(crate) mod copy;
pub(crate) mod devices;
pub(crate) mod fft;
pub(crate) mod lu;
pub(crate) mod matmul;
pub(crate) mod mlp;
mod product;
pub(crate) mod radar;
pub(crate) mod scale;
pub(crate) mod train;
