//! A sparse matrix times a vector: groups narrower than a warp, and indices that come from data.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Result, Tensor, TensorView};

/// The threads for one row, and the rows of a block.
const LANES: usize = 8;
const ROWS: usize = 32;

axes!(pub Entry);

/// Row `i` has the entries from `starts[i]` up to `ends[i]`. A wrong index among them is a fault that names it.
#[kernel(threads = LANES * ROWS)]
pub fn multiply_rows(
    starts: View<u32, Row>,
    ends: View<u32, Row>,
    columns: View<u32, Entry>,
    values: View<f32, Entry>,
    x: View<f32, Col>,
    y: TileMut<f32, Row, Tile1<ROWS>>,
) {
    let group = warp::Group::<LANES>;
    if !y.contains(Row(group.index())) {
        return;
    }
    let row = y.origin() + group.index();
    let entries =
        (starts.get(row) as usize + group.lane()..ends.get(row) as usize).step_by(LANES).map(Entry);
    let own = entries.fold(0.0, |sum, entry| {
        values.get(entry).mul_add(x.get(Col(columns.get(entry) as usize)), sum)
    });
    let sum = group.reduce(own, |a, b| a + b);
    if group.lane() == 0 {
        y.set(Row(group.index()), sum);
    }
}

/// A matrix in compressed sparse rows (CSR).
#[cfg(not(target_arch = "nvptx64"))]
#[derive(Debug)]
pub struct Sparse {
    /// Where each row's entries start, and then where the last row's end.
    pub offsets: Tensor<u32, 1>,
    /// The column of each entry.
    pub columns: Tensor<u32, 1>,
    /// The value of each entry.
    pub values: Tensor<f32, 1>,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Sparse {
    /// The product with `x`.
    pub fn times(&self, x: TensorView<f32, 1>) -> Result<Tensor<f32, 1>> {
        let ends = self.offsets.view().slice(0, 1..)?;
        let (starts, mut y) =
            (self.offsets.view().slice(0, ..ends.shape()[0])?, x.device().unwritten(ends.shape())?);
        x.device().launch(
            multiply_rows,
            (starts, ends, self.columns.view(), self.values.view(), x, y.view_mut()),
        )?;
        Ok(y)
    }
}
