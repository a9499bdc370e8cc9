//! A hash table that sums values by key: open addressing by compare-and-swap, and atomic addition of `f64`.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Blocks, Result, Tensor, TensorView};

axes!(pub Slot);

/// A slot holds this, or a key's `tag`. So every key can be stored.
const EMPTY: u64 = 0;

fn tag(key: u32) -> u64 {
    u64::from(key) + 1
}

/// The slots in which to look for `key`, in turn. Their number is a power of two.
fn probes(key: u32, Slot(slots): Slot) -> impl Iterator<Item = Slot> {
    // The high bits of a product with 2^64 over the golden ratio.
    let start = tag(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> slots.leading_zeros();
    (0..slots).map(move |step| Slot((start as usize + step) & (slots - 1)))
}

/// Adds each value to the sum of its key, which takes the first free slot if it has none.
#[kernel(threads = 256)]
pub fn insert(
    grid: Grid,
    keys: View<u32, Row>,
    values: View<f64, Row>,
    tags: AtomicView<u64, Slot>,
    sums: AtomicView<f64, Slot>,
) {
    for item in grid.share(keys.shape().0).map(Row) {
        let key = keys.get(item);
        let claim =
            |&slot: &Slot| match tags.atomic(slot).compare_exchange(EMPTY, tag(key), Relaxed) {
                Ok(_) => true,
                Err(holder) => holder == tag(key),
            };
        let Some(slot) = probes(key, tags.shape()).find(claim) else {
            panic!("the table has no slot left for key {key}")
        };
        sums.fetch_add(slot, values.get(item));
    }
}

/// The sum of each key, or NaN for one that is absent.
#[kernel(threads = 256)]
pub fn find(
    keys: View<u32, Row>,
    tags: View<u64, Slot>,
    sums: View<f64, Slot>,
    out: TileMut<f64, Row>,
) {
    for cell in out.cells() {
        let key = keys.get(cell.index());
        let mut taken = probes(key, tags.shape()).take_while(|&slot| tags.get(slot) != EMPTY);
        cell.set(
            taken.find(|&slot| tags.get(slot) == tag(key)).map_or(f64::NAN, |slot| sums.get(slot)),
        );
    }
}

/// A sum for each of some keys.
#[cfg(not(target_arch = "nvptx64"))]
#[derive(Debug)]
pub struct Table {
    tags: Tensor<u64, 1>,
    sums: Tensor<f64, 1>,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Table {
    /// An empty table, which stays fast up to this many different `keys`.
    pub fn new(device: &inbounds_runtime::Device, keys: usize) -> Result<Self> {
        let slots = [keys.saturating_mul(2).min(1 << 62).next_power_of_two()];
        Ok(Self { tags: device.zeros(slots)?, sums: device.zeros(slots)? })
    }

    /// Adds each of `values` to the sum of its key. If the table overflows, the next sync or download is an error.
    pub fn add(&mut self, keys: TensorView<u32, 1>, values: TensorView<f64, 1>) -> Result<()> {
        keys.device().launch(
            insert,
            (Blocks::resident(), keys, values, self.tags.view_mut(), self.sums.view_mut()),
        )
    }

    /// The sum of each of `keys`, or NaN for one that was never added.
    pub fn sums(&self, keys: TensorView<u32, 1>) -> Result<Tensor<f64, 1>> {
        let mut out = keys.device().unwritten(keys.shape())?;
        keys.device().launch(find, (keys, self.tags.view(), self.sums.view(), out.view_mut()))?;
        Ok(out)
    }
}
