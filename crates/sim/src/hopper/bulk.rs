//! Bulk copies (TMA) of boxes between global and shared memory.

use super::{ATOM_BYTES, AsyncAccess, ROW_BYTES, swizzled};
use crate::block::{Block, Caller};
use crate::{Address, Cause};

const PIECE_BYTES: usize = 16;

/// A stack of matrices with contiguous rows, which is copied in boxes of `box_rows` by 128 bytes.
#[derive(Clone, Copy, Debug)]
pub struct TensorMap {
    /// Of the first element. It and the strides are multiples of 16.
    pub address: u64,
    /// Columns, rows and matrices, none of them 0.
    pub extents: [u64; 3],
    /// In bytes, from row to row and from matrix to matrix.
    pub strides: [u64; 2],
    /// The size of an element.
    pub element: u64,
    /// The height of a box.
    pub box_rows: u64,
    /// Whether a load rounds its `f32` elements to tf32.
    pub rounds: bool,
}

impl TensorMap {
    /// The simulator's counterpart of the driver's encoding.
    pub fn encode(self) -> [u64; 16] {
        let Self { address, extents: [x, y, z], strides: [down, deep], element, box_rows, rounds } =
            self;
        [address, x, y, z, down, deep, element, box_rows, rounds.into(), 0, 0, 0, 0, 0, 0, 0]
    }

    /// The reverse of [`encode`](Self::encode).
    pub fn decode(words: [u64; 16]) -> Self {
        let [address, x, y, z, down, deep, element, box_rows, rounds, ..] = words;
        let (extents, strides) = ([x, y, z], [down, deep]);
        Self { address, extents, strides, element, box_rows, rounds: rounds != 0 }
    }

    /// Each 16 bytes of the box at `corner`: its offset in shared memory, its global address, and how
    /// many of the bytes lie inside the matrix.
    fn pieces(self, [x, y, z]: [u32; 3]) -> impl Iterator<Item = (u32, Address, usize)> {
        let ([cols, rows, matrices], [down, deep]) = (self.extents, self.strides);
        (0..self.box_rows as u32 * ROW_BYTES).step_by(PIECE_BYTES).map(move |offset| {
            let across = u64::from(x) * self.element + u64::from(offset % ROW_BYTES);
            let (y, z) = (u64::from(y) + u64::from(offset / ROW_BYTES), u64::from(z));
            match y < rows && z < matrices {
                false => (swizzled(offset), Address(0), 0),
                true => {
                    let inside = (cols * self.element).saturating_sub(across) as usize;
                    let address = Address(self.address + across + y * down + z * deep);
                    (swizzled(offset), address, inside.min(PIECE_BYTES))
                }
            }
        })
    }
}

/// A store. It reads its box at the last moment allowed, so that a missing wait shows.
pub(super) struct PendingStore {
    map: TensorMap,
    corner: [u32; 3],
    from: u32,
    location: Caller,
}

/// Rounds to ten bits after the point, and ties to even.
fn round_to_tf32(bits: u32) -> u32 {
    if f32::from_bits(bits).is_nan() {
        return f32::NAN.to_bits();
    }
    (bits + 0xfff + (bits >> 13 & 1)) & !0x1fff
}

impl Block {
    /// Copies a box to `to`, with zeros outside the matrix, and counts its bytes at `barrier`.
    pub(crate) fn tma_load(
        &mut self,
        map: TensorMap,
        corner: [u32; 3],
        [to, barrier]: [u32; 2],
        location: Caller,
    ) -> Result<(), Cause> {
        let bytes = map.box_rows as u32 * ROW_BYTES;
        let copy = AsyncAccess {
            end: self.hopper.deliver(barrier, bytes)?,
            location,
            thread: self.thread,
        };
        if self.checked {
            let mut atoms = to / ATOM_BYTES..(to + bytes) / ATOM_BYTES;
            atoms.try_for_each(|atom| self.hopper.fill(atom, copy))?;
        }
        self.hopper.operands.clear();
        for (offset, from, inside) in map.pieces(corner) {
            let mut words = [0u32; 4];
            let step = if inside == PIECE_BYTES { inside } else { map.element as usize };
            let parts = bytemuck::bytes_of_mut(&mut words)[..inside].chunks_mut(step);
            for (at, part) in (from.0..).step_by(step).zip(parts) {
                self.load_constant(Address(at), part)?;
            }
            let words = if map.rounds { words.map(round_to_tf32) } else { words };
            let to = Address::shared(to + offset);
            self.memory(to, PIECE_BYTES)?.write(to.offset(), bytemuck::bytes_of(&words));
        }
        Ok(())
    }

    /// Starts to copy the box at `from` out, as a group of its own.
    pub(crate) fn tma_store(&mut self, map: TensorMap, corner: [u32; 3], from: u32, at: Caller) {
        let store = PendingStore { map, corner, from, location: at };
        self.hopper.threads[self.thread].stores.push_back(store);
    }

    /// Finishes all but the newest `left` of this thread's stores.
    pub(crate) fn tma_store_wait(&mut self, left: usize) -> Result<(), Cause> {
        while let stores = &mut self.hopper.threads[self.thread].stores
            && stores.len() > left
            && let Some(PendingStore { map, corner, from, location }) = stores.pop_front()
        {
            for (offset, to, inside) in map.pieces(corner).filter(|&(.., inside)| inside > 0) {
                let mut data = [0; PIECE_BYTES];
                self.load(Address::shared(from + offset), &mut data, location)?;
                self.store(to, &data[..inside], location)?;
            }
        }
        Ok(())
    }
}
