//! The `inbounds` command, run as a user runs it, on the device that `INBOUNDS_DEVICE` names.

mod files;
mod matmul;
mod mlp;
mod support;
mod usage;
