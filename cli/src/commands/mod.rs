//! One module for each subcommand.

pub(crate) mod beamform;
pub(crate) mod copy;
pub(crate) mod devices;
pub(crate) mod lu;
pub(crate) mod matmul;
pub(crate) mod mlp;
mod product;
pub(crate) mod scale;
