//! Global memory: views of whole arrays, and each block's tile.

pub(crate) mod kinds;
mod line;
pub(crate) mod tile;
pub(crate) mod view;
