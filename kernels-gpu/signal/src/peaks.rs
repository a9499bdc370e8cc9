//! What makes a peak of a map, for the kernels and the host alike.

use inbounds_device::prelude::*;

/// How a map's directions lie: a row for each elevation, and a column for each angle.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Sky {
    /// The elevations.
    pub rows: u32,
    /// The angles.
    pub cols: u32,
    /// 1 if the first angle follows the last.
    pub wraps: u32,
    /// The rows that point straight up and straight down, or else any past the last.
    pub poles: [u32; 2],
}

impl Sky {
    /// The neighbours of `direction` if it is a peak of `power`: left, right, in the row before and in the row after.
    /// Where it has none, it stands in itself.
    ///
    /// Of equal neighbours, the first is the peak.
    #[inline(always)]
    pub fn peak(&self, power: impl Fn(u32) -> f64, direction: u32) -> Option<[u32; 4]> {
        let Self { rows, cols, wraps, poles } = *self;
        let (row, col, level) = (direction / cols, direction % cols, power(direction));
        let is_beaten =
            |other: u32| power(other) > level || power(other) == level && other < direction;
        let (before, after) = (row.saturating_sub(1), (row + 1).min(rows - 1));
        if row == poles[0] || row == poles[1] {
            // All its angles are one direction, and each of the next row is its neighbour.
            let beats =
                |other: u32| other != row && (other * cols..(other + 1) * cols).any(is_beaten);
            return (col == 0 && !beats(before) && !beats(after)).then_some([direction; 4]);
        }
        let left = if col > 0 { col - 1 } else { wraps * (cols - 1) };
        let right = if col + 1 < cols { col + 1 } else { (1 - wraps) * col };
        let beats = |row: u32| {
            is_beaten(row * cols + left)
                || is_beaten(row * cols + col)
                || is_beaten(row * cols + right)
        };
        (!(before..after + 1).any(beats)).then_some([
            row * cols + left,
            row * cols + right,
            before * cols + col,
            after * cols + col,
        ])
    }
}
