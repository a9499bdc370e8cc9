//! Hopper's asynchronous machinery: memory barriers, bulk copies and tensor cores.
//!
//! A bulk load lands at once and a product is worked out at once. What makes them asynchronous is
//! checked instead: a thread must have learnt, through barriers, that the work it relies on is done.

mod barrier;
mod bulk;
mod clock;
mod product;

pub use bulk::TensorMap;
pub(crate) use product::{DEPTH, dot, truncate};
pub use product::{Format, Product};

use crate::block::Caller;
use crate::{Cause, Site, WARP};
use barrier::Mbarrier;
use bulk::PendingStore;
use clock::{Clock, Epoch};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// The width of a row in shared memory, and of the pattern that permutes its 16-byte pieces.
const ROW_BYTES: u32 = 128;
/// Eight rows, after which the pattern repeats. Copies and products use whole atoms.
const ATOM_BYTES: u32 = 8 * ROW_BYTES;

/// Where the byte lies that would be at `address` without the pattern.
fn swizzled(address: u32) -> u32 {
    address ^ (address / ROW_BYTES % 8 * 16)
}

/// An asynchronous use of shared memory.
#[derive(Clone, Copy)]
struct AsyncAccess {
    end: Epoch,
    location: Caller,
    thread: usize,
}

impl AsyncAccess {
    fn site(&self) -> Site {
        Site::at(self.location, self.thread)
    }
}

/// The last copy into an atom, and each warp's last product from it.
#[derive(Default)]
struct Atom {
    fill: Option<AsyncAccess>,
    reads: Vec<AsyncAccess>,
}

#[derive(Default)]
struct Thread {
    /// What it knows to be done.
    known: Clock,
    /// The groups of products that it has closed.
    committed: u32,
    stores: VecDeque<PendingStore>,
}

/// The state of a running pair of blocks.
#[derive(Default)]
pub(crate) struct Hopper {
    threads: Vec<Thread>,
    barriers: FxHashMap<u32, Mbarrier>,
    /// By address over `ATOM_BYTES`.
    atoms: FxHashMap<u32, Atom>,
    /// The operands read since the last load, by block, descriptor and order: 128 threads want each.
    operands: FxHashMap<(u32, u64, bool), Arc<product::Operand>>,
}

impl Hopper {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads: (0..threads).map(|_| Thread::default()).collect(), ..Self::default() }
    }

    /// Notes that a copy starts to fill the atom, which no product may still be reading.
    fn fill(&mut self, atom: u32, copy: AsyncAccess) -> Result<(), Cause> {
        let (atom, known) = (self.atoms.entry(atom).or_default(), &self.threads[copy.thread].known);
        if let Some(read) = atom.reads.iter().find(|read| !known.has_passed(read.end)) {
            let other = read.site();
            return Err(Cause::Race {
                shared: true,
                writes: true,
                other,
                other_writes: false,
                other_block: None,
            });
        }
        atom.fill = Some(copy);
        Ok(())
    }

    /// Notes that a product starts to read the atom, which a finished copy must have filled.
    fn read(&mut self, atom: u32, product: AsyncAccess) -> Result<(), Cause> {
        let atom = self.atoms.entry(atom).or_default();
        let fill = atom.fill.ok_or(Cause::UnwrittenRead { shared: true, atomic: false })?;
        if !self.threads[product.thread].known.has_passed(fill.end) {
            return Err(Cause::CopyInFlight { copy: fill.site() });
        }
        if product.thread.is_multiple_of(WARP) {
            atom.reads.retain(|read| read.thread != product.thread);
            atom.reads.push(product);
        }
        Ok(())
    }
}
