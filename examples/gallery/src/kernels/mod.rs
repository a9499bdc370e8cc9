//! This module is compiled for the GPU too, where the host's part of each file is left out.

pub mod attention;
pub mod hash_table;
pub mod layer_norm;
pub mod n_body;
pub mod scan;
pub mod sort;
pub mod sparse;
pub mod stencil;
pub mod sum;
