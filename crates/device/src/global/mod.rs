//! Global memory: views of whole arrays, and each block's tile.

pub(crate) mod cells;
pub(crate) mod kinds;
mod line;
mod runs;
pub(crate) mod tile;
pub(crate) mod view;
