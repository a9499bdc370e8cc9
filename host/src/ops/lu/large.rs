//! Blocked LU of large matrices, which leaves nearly all its work to matmul.

use super::solve::Transpose;
use super::triangles::System;
use crate::ops::LuElement;
use crate::{DeviceInfo, Error, ErrorKind, Result, Tensor, TensorViewMut};
use inbounds_kernels::linalg::mail::WORDS;
use inbounds_kernels::linalg::panel::{MOST_HELD, SLOTS, THREADS, WIDTH, pitch};
use inbounds_kernels::linalg::triangles::triangle::LOWER;

/// Columns of up to so many bytes are updated after each panel, which takes the fewest launches.
const EAGER_BYTES: usize = 32 << 20;
/// More are updated after a block of at most so many, by deeper products.
const BLOCK: usize = 512;
/// The shared memory of a panel's block beside its rows.
const FIXED_BYTES: usize = 1024;

/// The blocks that factor one matrix's panel.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    pub(super) members: usize,
    /// The rows of each.
    pub(super) held: usize,
    /// The most columns that they have room for.
    width: usize,
}

impl Team {
    /// For a `batch` of panels with so many `rows`.
    fn new<T>(batch: usize, rows: usize, device: &DeviceInfo) -> Result<Self> {
        let wanted = rows.div_ceil(THREADS).min(device.multiprocessors / batch);
        let with_width = |width: usize| {
            let room = (device.shared_bytes - FIXED_BYTES)
                / (pitch(width) * size_of::<T>() + size_of::<u32>());
            let members = rows.div_ceil(room.min(MOST_HELD)).max(wanted);
            (members <= device.multiprocessors).then(|| Self {
                members,
                held: rows.div_ceil(members),
                width,
            })
        };
        (0..=WIDTH.ilog2()).find_map(|halvings| with_width(WIDTH >> halvings)).ok_or_else(|| {
            Error::new(
                ErrorKind::Limit,
                format!("a column of {rows} rows does not fit the shared memory of {device}"),
            )
        })
    }
}

/// The arrays of a launch of `lu_panel`.
pub(crate) struct Panels<'a, T: crate::Element> {
    pub(super) panels: TensorViewMut<'a, T, 3>,
    pub(super) pivots: TensorViewMut<'a, i32, 2>,
    pub(super) info: TensorViewMut<'a, i32, 1>,
    pub(super) mail: TensorViewMut<'a, u64, 5>,
}

struct Factoring<'a, T: LuElement> {
    a: TensorViewMut<'a, T, 3>,
    pivots: TensorViewMut<'a, i32, 2>,
    info: TensorViewMut<'a, i32, 1>,
    mail: Tensor<u64, 5>,
}

pub(super) fn factor<'a, T: LuElement>(
    a: TensorViewMut<'a, T, 3>,
    pivots: TensorViewMut<'a, i32, 2>,
    info: TensorViewMut<'a, i32, 1>,
) -> Result<()> {
    let ([batch, n], device) = (pivots.shape(), a.device());
    // A later team is smaller, unless it takes a wider panel.
    let senders = match Team::new::<T>(batch, n, device.info())? {
        Team { members: 1, width: WIDTH, .. } => 0,
        Team { members, width: WIDTH, .. } => members,
        _ => device.info().multiprocessors,
    };
    Factoring { mail: device.zeros([batch, 2, senders, SLOTS, WORDS])?, a, pivots, info }
        .columns(0, n)
}

impl<T: LuElement> Factoring<'_, T> {
    /// Factors the columns from `start` to `end`, once all earlier ones have been applied to them.
    fn columns(&mut self, mut start: usize, end: usize) -> Result<()> {
        let [batch, n] = self.pivots.shape();
        while start < end {
            let (team, width) =
                (Team::new::<T>(batch, n - start, self.a.device().info())?, end - start);
            let is_eager = batch * (n - start) * width * size_of::<T>() <= EAGER_BYTES;
            let taken = (width.next_power_of_two() / 2).min(if is_eager { 0 } else { BLOCK });
            let middle = end.min(start + taken.max(team.width));
            if taken > team.width {
                self.columns(start, middle)
            } else {
                self.panel(start, middle, team)
            }?;
            if middle < end {
                self.update([start, middle, end])?;
            }
            start = middle;
        }
        Ok(())
    }

    fn panel(&mut self, start: usize, end: usize, team: Team) -> Result<()> {
        // All teams of a launch must run at once.
        let (batch, processors) = (self.info.shape()[0], self.a.device().info().multiprocessors);
        let at_once = if team.members > 1 { processors / team.members } else { batch };
        for matrices in (0..batch).step_by(at_once).map(|first| first..batch.min(first + at_once)) {
            let arrays = Panels {
                panels: self
                    .a
                    .view_mut()
                    .slice(0, matrices.clone())?
                    .slice(1, start..)?
                    .slice(2, start..end)?,
                pivots: self.pivots.view_mut().slice(0, matrices.clone())?.slice(1, start..end)?,
                info: self.info.view_mut().slice(0, matrices.clone())?,
                mail: self.mail.view_mut().slice(0, matrices)?,
            };
            T::panel(start, team, arrays)?;
        }
        // Swaps commute with the updates that are still due, so all columns take them at once.
        T::swap(
            self.pivots.view().slice(1, start..end)?,
            [start, end - start],
            [false; 2],
            self.a.view_mut(),
        )
    }

    /// Applies the factored columns before `middle` to those after it.
    fn update(&mut self, [start, middle, end]: [usize; 3]) -> Result<()> {
        let (own, width) =
            (self.a.view_mut().slice(1, start..)?.slice(2, start..end)?, middle - start);
        let (left, right) = own.split_at(2, width)?;
        let ((l11, l21), (mut u12, a22)) = (left.split_at(1, width)?, right.split_at(1, width)?);
        System { factors: l11.view(), info: None, transpose: Transpose::None }
            .solve(LOWER, u12.view_mut())?;
        T::subtract_product(l21.view(), false, u12.view(), a22)
    }
}
