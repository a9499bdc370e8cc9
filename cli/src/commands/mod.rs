//! One module for each subcommand.

pub(crate) mod devices;
pub(crate) mod matmul;
pub(crate) mod mlp;
