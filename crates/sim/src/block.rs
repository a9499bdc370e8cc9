//! The memory side of a running block: loads, stores and asynchronous copies.
//!
//! A pair of blocks runs as one, with the second's threads and shared memory after the first's.

use crate::hopper::Hopper;
use crate::mma::Exchange;
use crate::order::Past;
use crate::race::{Access, History, Kind, Time};
use crate::watch::Watch;
use crate::{Address, Cause, Fault, Global, Launch, Memory, Site, Subject, WARP};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::Location;

pub(crate) type Caller = &'static Location<'static>;

/// From the shared memory of a pair's first block to that of its second: all that a descriptor can address.
pub(crate) const CLUSTER_STRIDE: u32 = 1 << 18;

/// An asynchronous copy. Its data lands at the last moment allowed, so that a missing wait shows.
struct PendingCopy {
    to: Address,
    data: [u8; 16],
    len: usize,
    group: usize,
    location: Caller,
}

#[derive(Default)]
struct CopyQueue {
    pending: VecDeque<PendingCopy>,
    committed_groups: usize,
}

/// By memory and unit.
type Histories = FxHashMap<(usize, usize), History>;

/// What the blocks that run together share. The running one holds it.
#[derive(Default)]
pub(crate) struct Commons {
    pub(crate) watch: Watch,
    /// What an acquire gets from each atomic, by its address and, in shared memory, its block.
    pub(crate) released: FxHashMap<(Address, usize), Past>,
    scattered: Histories,
}

pub(crate) struct Block {
    /// The index of the first block.
    first: usize,
    /// The blocks in the launch.
    pub(crate) count: usize,
    /// The threads in one block.
    pub(crate) size: usize,
    pub(crate) thread: usize,
    block_barriers: [u32; 2],
    warp_barriers: Vec<u32>,
    /// For each thread.
    pub(crate) releases: Vec<u32>,
    pub(crate) pasts: Vec<Past>,
    pub(crate) commons: Commons,
    /// The number of atomics so far.
    pub(crate) atomics: u32,
    /// A hash of the last plain access, which tells a loop that works from one that waits.
    pub(crate) last_plain: Cell<u64>,
    /// The watch's round in which a thread last waited, and its line, index and atomic.
    pub(crate) waited_in: u64,
    pub(crate) last_wait: Option<(Caller, usize, Address)>,
    /// What a fault is about.
    pub(crate) blamed: Cell<Subject>,
    pub(crate) hopper: Hopper,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) checked: bool,
    globals: Vec<Global>,
    shared: Memory,
    shared_history: Vec<History>,
    global_history: Histories,
    copies: Vec<CopyQueue>,
}

impl Block {
    pub(crate) fn new(launch: &Launch) -> Self {
        let threads = launch.threads * launch.cluster_size();
        let bytes = (launch.cluster_size() - 1) * CLUSTER_STRIDE as usize + launch.shared_bytes;
        let shared = Memory::new(bytes, launch.shared_element, launch.checked)
            .expect("shared memory is small");
        let tracked = if launch.checked { shared.elements(0, bytes).len() } else { 0 };
        Self {
            first: 0,
            count: launch.blocks,
            size: launch.threads,
            thread: 0,
            block_barriers: [0; 2],
            warp_barriers: vec![0; threads.div_ceil(WARP)],
            releases: vec![0; threads],
            pasts: vec![Past::default(); threads],
            commons: Commons::default(),
            atomics: 0,
            last_plain: Cell::new(0),
            waited_in: 0,
            last_wait: None,
            blamed: Cell::new(Subject::Nothing),
            hopper: Hopper::default(),
            exchanges: vec![Exchange::default(); threads.div_ceil(WARP)],
            checked: launch.checked,
            globals: launch.memories.clone(),
            shared,
            shared_history: vec![History::default(); tracked],
            global_history: FxHashMap::default(),
            copies: (0..threads).map(|_| CopyQueue::default()).collect(),
        }
    }

    /// Which block of its pair the running thread is in.
    #[inline]
    fn rank(&self) -> usize {
        (self.thread >= self.size).into()
    }

    /// The running thread's index in its block, and that block's in the launch.
    #[inline]
    pub(crate) fn place(&self) -> (usize, usize) {
        (self.thread - self.rank() * self.size, self.first + self.rank())
    }

    pub(crate) fn shared_base(&self) -> u32 {
        self.rank() as u32 * CLUSTER_STRIDE
    }

    /// Becomes block `first` and any partner, with nothing left of the block before.
    pub(crate) fn start(&mut self, first: usize) {
        (self.first, self.atomics, self.waited_in) = (first, 0, 0);
        self.blamed.set(Subject::Nothing);
        self.pasts.fill(Past::default());
        if self.copies.len() > self.size {
            self.hopper = Hopper::new(self.copies.len());
        }
        self.shared.poison();
        self.shared_history.fill(History::default());
        self.global_history.clear();
        self.copies.iter_mut().for_each(|queue| queue.pending.clear());
    }

    /// The memory that holds `len` bytes at `address`. Safe kernels never fail this check.
    #[inline]
    pub(crate) fn memory(&self, address: Address, len: usize) -> Result<&Memory, Cause> {
        let memory = match address.slot() {
            None => Some(&self.shared),
            Some(slot) => self.globals.get(slot).map(|global| &*global.memory),
        };
        memory.filter(|memory| memory.allows(address.offset(), len)).ok_or_else(|| {
            let message = format!("illegal access of {len} bytes at address {:#x}", address.0);
            Cause::Panic { message: Some(message) }
        })
    }

    pub(crate) fn fault(&self, site: Site, cause: Cause) -> Fault {
        let subject = match self.blamed.get() {
            Subject::Element(address) if address.slot().is_none() => {
                Subject::Element(Address(address.0 % u64::from(CLUSTER_STRIDE)))
            }
            subject => subject,
        };
        Fault::new(self.first, self.size, site, cause, subject)
    }

    #[inline]
    pub(crate) fn time(&self, thread: usize) -> Time {
        let rank = usize::from(thread >= self.size);
        Time {
            block: (self.first + rank) as u32,
            thread: thread as u16,
            block_barriers: self.block_barriers[rank],
            warp_barriers: self.warp_barriers[thread / WARP],
            releases: self.releases[thread],
        }
    }

    #[inline]
    fn access(&self, kind: Kind, location: Caller) -> Access {
        Access { location, kind, time: self.time(self.thread) }
    }

    /// Orders all that these `threads` have done before all that they do next. They are whole blocks, or else lanes.
    pub(crate) fn pass_barrier(&mut self, threads: Range<usize>, is_of_blocks: bool) {
        if !self.checked {
            return;
        }
        let count = |passed: &mut u32| *passed = passed.wrapping_add(1);
        if is_of_blocks {
            self.block_barriers[threads.start / self.size..threads.end / self.size]
                .iter_mut()
                .for_each(count);
        } else if threads.len() == WARP {
            count(&mut self.warp_barriers[threads.start / WARP]);
        } else {
            threads.clone().for_each(|thread| self.pasts[thread] = self.release(thread));
        }
        Past::pool(&mut self.pasts[threads]);
    }

    /// Checks an access against the earlier ones, and adds it to them.
    #[inline]
    pub(crate) fn track(
        &mut self,
        address: Address,
        len: usize,
        kind: Kind,
        at: Caller,
    ) -> Result<(), Cause> {
        if !self.checked {
            return Ok(());
        }
        let access = self.access(kind, at);
        let (offset, past) = (address.offset(), &self.pasts[self.thread]);
        let unit = self.memory(address, len)?.element_bytes();
        let unit = address.slot().map_or(unit, |slot| self.globals[slot].unit);
        for number in offset >> unit.ilog2()..=(offset + len - 1) >> unit.ilog2() {
            let history = match address.slot() {
                None => &mut self.shared_history[number],
                Some(slot) if self.globals[slot].is_scattered => {
                    self.commons.scattered.entry((slot, number)).or_default()
                }
                Some(slot) => self.global_history.entry((slot, number)).or_default(),
            };
            if let Err(race) = history.record(access, past, address.slot().is_none()) {
                self.blamed.set(Subject::Element(address.at_least(number * unit)));
                return Err(race);
            }
        }
        Ok(())
    }

    /// The memory that holds `len` written bytes at `address`, for a read that is `atomic` or not.
    #[inline]
    pub(crate) fn written(
        &self,
        address: Address,
        len: usize,
        atomic: bool,
    ) -> Result<&Memory, Cause> {
        let memory = self.memory(address, len)?;
        let Some(element) = memory.first_unwritten(address.offset(), len) else {
            return Ok(memory);
        };
        self.blamed.set(Subject::Element(address.at_least(element * memory.element_bytes())));
        Err(Cause::UnwrittenRead { shared: address.slot().is_none(), atomic })
    }

    #[inline]
    fn note_plain(&self, address: Address, data: &[u8]) {
        let word = data.first_chunk().map_or(data[0].into(), |word| u32::from_ne_bytes(*word));
        self.last_plain.set(address.0 ^ u64::from(word) << 24);
    }

    #[inline]
    pub(crate) fn load_constant(&self, address: Address, out: &mut [u8]) -> Result<(), Cause> {
        self.written(address, out.len(), false)?.read(address.offset(), out);
        self.note_plain(address, out);
        Ok(())
    }

    #[inline]
    pub(crate) fn load(
        &mut self,
        address: Address,
        out: &mut [u8],
        at: Caller,
    ) -> Result<(), Cause> {
        self.track(address, out.len(), Kind::Read, at)?;
        self.load_constant(address, out)
    }

    #[inline]
    pub(crate) fn store(&mut self, address: Address, data: &[u8], at: Caller) -> Result<(), Cause> {
        self.track(address, data.len(), Kind::Write, at)?;
        self.note_plain(address, data);
        self.memory(address, data.len())?.write(address.offset(), data);
        Ok(())
    }

    pub(crate) fn start_copy(
        &mut self,
        to: Address,
        from: Address,
        [len, read]: [usize; 2],
        location: Caller,
    ) -> Result<(), Cause> {
        self.memory(to, len)?;
        self.track(to, len, Kind::Copy, location)?;
        let mut data = [0; 16];
        if read == len {
            self.load_constant(from, &mut data[..len])?;
        } else {
            // A part has no alignment of its own.
            for (address, half) in (from.0..).step_by(2).zip(data[..read].chunks_mut(2)) {
                self.load_constant(Address(address), half)?;
            }
        }
        let queue = &mut self.copies[self.thread];
        let group = queue.committed_groups;
        queue.pending.push_back(PendingCopy { to, data, len, group, location });
        Ok(())
    }

    pub(crate) fn commit_copies(&mut self) {
        self.copies[self.thread].committed_groups += 1;
    }

    pub(crate) fn wait_copies(&mut self, groups_left: usize) {
        let finished = self.copies[self.thread].committed_groups.saturating_sub(groups_left);
        let is_due = |copy: &mut PendingCopy| copy.group < finished;
        while let Some(copy) = self.copies[self.thread].pending.pop_front_if(is_due) {
            self.shared.write(copy.to.offset(), &copy.data[..copy.len]);
            if self.checked {
                let landing = self.access(Kind::Write, copy.location);
                let elements = self.shared.elements(copy.to.offset(), copy.len);
                self.shared_history[elements].iter_mut().for_each(|history| history.land(landing));
            }
        }
    }
}
