//! A tile's extents always match its axes.

use inbounds_device::index::{Col, TileShape, axes};

axes!(Mine);

impl TileShape<Col> for Mine {
    const EXTENTS: Option<&'static [usize]> = Some(&[]);
}

fn main() {}
