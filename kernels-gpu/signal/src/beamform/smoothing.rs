//! Forward-backward spatial smoothing, as more snapshots of a shorter array.

use super::bin::Samples;
use super::{Bin, Channel, Look, Member, Snapshot};
use inbounds_device::prelude::*;

/// Each snapshot of each subarray of a uniform line, calibrated: as it is, and reversed and conjugated.
///
/// `order` lists the channels along the line. The tiles' extents are the launch's choice, so `members` is the subarrays' length.
#[kernel(threads = 256, instances(<f32>, <f64>))]
pub fn subarrays<T: Real>(
    y: View<Complex<T>, (Bin, Channel, Snapshot)>,
    gains: View<Complex<f64>, Channel>,
    order: View<u32, Channel>,
    members: usize,
    out: TileMut<Complex<f64>, (Bin, Member, Look)>,
) where
    Complex<T>: Element,
{
    let snapshots = y.shape().2.0.max(1) as u32;
    for cell in out.cells() {
        let (bin, Member(member), Look(look)) = cell.index();
        let (way, snapshot) =
            ((look as u32 / snapshots) as usize, (look as u32 % snapshots) as usize);
        let is_backwards = way % 2 == 1;
        let place = way / 2 + if is_backwards { members - 1 - member } else { member };
        let sample =
            Samples::new(y.at(bin), gains).get(order.get(Channel(place)) as usize, snapshot);
        cell.set(if is_backwards { sample.conj() } else { sample });
    }
}
