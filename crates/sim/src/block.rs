//! The memory side of a running block: loads, stores, atomics and asynchronous copies.
//!
//! A pair of blocks runs as one, with the second's threads and shared memory after the first's.

use crate::hopper::Hopper;
use crate::mma::Exchange;
use crate::race::{Access, History, Kind};
use crate::{Address, Cause, Launch, Memory, WARP};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;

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

pub(crate) struct Block {
    /// The index of the first block.
    first: usize,
    /// The threads in one block.
    pub(crate) size: usize,
    pub(crate) thread: usize,
    pub(crate) block_barriers: [u32; 2],
    pub(crate) warp_barriers: Vec<u32>,
    pub(crate) hopper: Hopper,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) checked: bool,
    globals: Vec<Arc<Memory>>,
    shared: Memory,
    shared_history: Vec<History>,
    /// By memory and element.
    global_history: FxHashMap<(usize, usize), History>,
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
            size: launch.threads,
            thread: 0,
            block_barriers: [0; 2],
            warp_barriers: vec![0; threads.div_ceil(WARP)],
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
        self.first = first;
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
            Some(slot) => self.globals.get(slot).map(Arc::as_ref),
        };
        memory.filter(|memory| memory.allows(address.offset(), len)).ok_or_else(|| {
            let message = format!("illegal access of {len} bytes at address {:#x}", address.0);
            Cause::Panic { message: Some(message) }
        })
    }

    #[inline]
    fn access(&self, kind: Kind, location: Caller) -> Access {
        Access {
            location,
            kind,
            thread: self.thread as u16,
            block_barriers: self.block_barriers[self.rank()],
            warp_barriers: self.warp_barriers[self.thread / WARP],
        }
    }

    /// Checks an access against the earlier ones, and adds it to them.
    #[inline]
    fn track(&mut self, address: Address, len: usize, kind: Kind, at: Caller) -> Result<(), Cause> {
        if !self.checked {
            return Ok(());
        }
        let access = self.access(kind, at);
        for element in self.memory(address, len)?.elements(address.offset(), len) {
            match address.slot() {
                None => self.shared_history[element].record(access, true)?,
                Some(slot) => {
                    self.global_history.entry((slot, element)).or_default().record(access, false)?
                }
            }
        }
        Ok(())
    }

    /// The memory that holds `len` written bytes at `address`.
    #[inline]
    fn written(&self, address: Address, len: usize) -> Result<&Memory, Cause> {
        let memory = self.memory(address, len)?;
        match memory.first_unwritten(address.offset(), len) {
            Some(_) => Err(Cause::UnwrittenRead { shared: address.slot().is_none() }),
            None => Ok(memory),
        }
    }

    #[inline]
    pub(crate) fn load_constant(&self, address: Address, out: &mut [u8]) -> Result<(), Cause> {
        self.written(address, out.len())?.read(address.offset(), out);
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
    pub(crate) fn store(
        &mut self,
        address: Address,
        data: &[u8],
        kind: Kind,
        at: Caller,
    ) -> Result<(), Cause> {
        self.track(address, data.len(), kind, at)?;
        self.memory(address, data.len())?.write(address.offset(), data);
        Ok(())
    }

    pub(crate) fn update(
        &mut self,
        address: Address,
        change: impl Fn(u32) -> u32,
        at: Caller,
    ) -> Result<u32, Cause> {
        self.track(address, 4, Kind::Atomic, at)?;
        Ok(self.written(address, 4)?.update(address.offset(), change))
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
