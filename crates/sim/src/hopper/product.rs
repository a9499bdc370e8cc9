//! `wgmma`: a warpgroup multiplies 64 rows of A by W, 32 bytes deep, from shared memory.

use super::{ATOM_BYTES, AsyncAccess, Epoch, Hopper, ROW_BYTES, swizzled};
use crate::block::{Block, Caller};
use crate::{Address, Cause, WARP};
use std::sync::Arc;

const A_ROWS: usize = 64;
/// The most terms in one instruction.
pub(crate) const DEPTH: usize = 16;

/// How the tensor cores read an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Format {
    Bf16,
    F16,
    Tf32,
}

impl Format {
    pub(crate) fn size(self) -> usize {
        if self == Self::Tf32 { 4 } else { 2 }
    }

    pub(crate) fn value(self, bits: u32) -> f64 {
        match self {
            Self::Bf16 => half::bf16::from_bits(bits as u16).into(),
            Self::F16 => half::f16::from_bits(bits as u16).into(),
            Self::Tf32 => f32::from_bits(bits & !0x1fff).into(),
        }
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// Of both operands.
    pub format: Format,
    /// The matrix descriptors of A and W, with the 128-byte swizzle.
    pub descriptors: [u64; 2],
    /// Whether each is stored with the inner axis outermost.
    pub transposed: [bool; 2],
    /// Whether it adds to the sums, or replaces them.
    pub adds: bool,
}

/// The rows of A or the columns of W, and the atoms that they came from.
pub(super) struct Operand {
    lines: Vec<[f64; DEPTH]>,
    atoms: Vec<u32>,
}

/// The tensor cores cut each instruction's sum towards zero. They also drop the lowest bits of its small
/// terms, which this model keeps.
pub(crate) fn truncate(sum: f64) -> f32 {
    f64::from_bits(sum.to_bits() & !((1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1))
        as f32
}

#[inline]
pub(crate) fn dot(a: &[f64; DEPTH], w: &[f64; DEPTH]) -> f64 {
    let lane = |first: usize| (first..DEPTH).step_by(4).map(|k| a[k] * w[k]).sum::<f64>();
    (lane(0) + lane(2)) + (lane(1) + lane(3))
}

impl Block {
    /// The `count` lines of operand `which`.
    fn operand(&mut self, of: Product, which: usize, count: usize) -> Result<Arc<Operand>, Cause> {
        let key = (self.shared_base(), of.descriptors[which], of.transposed[which]);
        if let Some(operand) = self.hopper.operands.get(&key) {
            return Ok(Arc::clone(operand));
        }
        let field = |shift: u32| (of.descriptors[which] >> shift & 0x3fff) as usize * 16;
        let (start, panel, atom) = (self.shared_base() as usize + field(0), field(16), field(32));
        let (size, row) = (of.format.size(), ROW_BYTES as usize);
        let (mut lines, mut atoms) = (vec![[0.0; DEPTH]; count], Vec::new());
        for (line, values) in lines.iter_mut().enumerate() {
            for (k, value) in values.iter_mut().enumerate().take(32 / size) {
                let offset = match of.transposed[which] {
                    false => line / 8 * atom + line % 8 * row + k * size,
                    true => {
                        line * size / row * panel + line * size % row + k / 8 * atom + k % 8 * row
                    }
                };
                let (address, mut bits) = (swizzled((start + offset) as u32), [0; 4]);
                self.memory(Address::shared(address), size)?
                    .read(address as usize, &mut bits[..size]);
                *value = of.format.value(u32::from_le_bytes(bits));
                if !atoms.iter().rev().take(2).any(|&known| known == address / ATOM_BYTES) {
                    atoms.push(address / ATOM_BYTES);
                }
            }
        }
        let operand = Arc::new(Operand { lines, atoms });
        self.hopper.operands.insert(key, Arc::clone(&operand));
        Ok(operand)
    }

    /// Works out this thread's `sums`, and returns the number of the group that they belong to.
    pub(crate) fn multiply(
        &mut self,
        product: Product,
        sums: &mut [[f32; 4]],
        location: Caller,
    ) -> Result<u32, Cause> {
        let (a, w) = (self.operand(product, 0, A_ROWS)?, self.operand(product, 1, 8 * sums.len())?);
        let thread = self.thread;
        let end = Epoch { agent: thread / WARP, count: self.hopper.threads[thread].committed + 1 };
        if self.checked {
            let mut atoms = a.atoms.iter().chain(&w.atoms);
            atoms.try_for_each(|&atom| {
                self.hopper.read(atom, AsyncAccess { end, location, thread })
            })?;
        }
        let (row, col) = (thread / WARP % 4 * 16 + thread % WARP / 4, thread % 4 * 2);
        for (quad, w) in sums.iter_mut().zip(w.lines.chunks(8)) {
            for (i, sum) in quad.iter_mut().enumerate() {
                let before = if product.adds { f64::from(*sum) } else { 0.0 };
                *sum = truncate(before + dot(&a.lines[row + i / 2 * 8], &w[col + i % 2]));
            }
        }
        Ok(end.count)
    }
}

impl Hopper {
    pub(crate) fn wgmma_commit(&mut self, thread: usize) {
        self.threads[thread].committed += 1;
    }

    pub(crate) fn wgmma_wait(&mut self, thread: usize, groups_left: u32) {
        let count = self.threads[thread].committed.saturating_sub(groups_left);
        self.threads[thread].known.pass(Epoch { agent: thread / WARP, count });
    }

    /// Requires `thread` to have waited for its group of this `number`.
    pub(crate) fn check_finished(&self, thread: usize, number: u32) -> Result<(), Cause> {
        let end = Epoch { agent: thread / WARP, count: number };
        if self.threads[thread].known.has_passed(end) { Ok(()) } else { Err(Cause::SumsInFlight) }
    }
}
