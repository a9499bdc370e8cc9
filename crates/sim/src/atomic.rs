//! Atomics: their values, the order that they give, and the turns that they hand to other threads.

use crate::block::{Block, Caller};
use crate::order::Past;
use crate::race::Kind;
use crate::scheduler::{Rendezvous, suspend_at};
use crate::thread::with_block_at;
use crate::{Address, Cause};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A thread also gives way after this many atomics of its block, since a wait can change memory as it goes.
const ATOMICS_PER_TURN: u32 = 61;

/// An atomic access, less what it computes.
#[derive(Clone, Copy)]
pub struct Atomic {
    /// Where.
    pub address: Address,
    /// 4 or 8.
    pub bytes: usize,
    /// Whether it reads the old value, as all but a store do.
    pub reads: bool,
    /// Whether it has acquire ordering.
    pub acquires: bool,
    /// Whether it has release ordering.
    pub releases: bool,
    /// What it was given, to tell one poll from another.
    pub operand: u64,
}

impl Atomic {
    /// Writes `change` of the old value, if that is some, and returns the old value.
    pub fn run(self, change: impl FnOnce(u64) -> Option<u64>, at: Caller) -> u64 {
        if std::thread::panicking() {
            return 0;
        }
        let (old, gives_way) = with_block_at(at, |block| block.atomic(self, change, at));
        if gives_way {
            suspend_at(at, Rendezvous::NextTurn);
        }
        old
    }
}

impl Block {
    /// The old value, and whether the thread should give way.
    fn atomic(
        &mut self,
        atomic: Atomic,
        change: impl FnOnce(u64) -> Option<u64>,
        at: Caller,
    ) -> Result<(u64, bool), Cause> {
        let Atomic { address, bytes, reads, .. } = atomic;
        // No other worker has this memory: see `Launch::cooperates`.
        let mut old = [0; 8];
        self.memory(address, bytes)?.read(address.offset(), &mut old[..bytes]);
        let old = u64::from_le_bytes(old);
        let new = change(old);
        if self.checked {
            self.check_atomic(atomic, new.is_some(), at)?;
        }
        if let Some(new) = new {
            self.memory(address, bytes)?.write(address.offset(), &new.to_le_bytes()[..bytes]);
        }

        self.atomics = self.atomics.wrapping_add(1);
        let mut gives_way = self.atomics.is_multiple_of(ATOMICS_PER_TURN);
        if new.is_some_and(|new| new != old) {
            self.commons.watch.progress();
        } else if reads {
            let poll = (self.place(), at.line(), address, atomic.operand, self.last_plain.get());
            if self.commons.watch.is_wait(FxBuildHasher.hash_one(poll), &mut self.waited_in) {
                (self.last_wait, gives_way) = (Some((at, self.thread, address)), true);
            }
        }
        Ok((old, gives_way))
    }

    fn check_atomic(&mut self, atomic: Atomic, writes: bool, at: Caller) -> Result<(), Cause> {
        let Atomic { address, bytes, reads, acquires, releases, .. } = atomic;
        let key = (address, if address.slot().is_none() { self.place().1 } else { 0 });
        if acquires && let Some(released) = self.commons.released.get(&key) {
            self.pasts[self.thread].merge(released);
        }
        self.track(address, bytes, if writes { Kind::AtomicWrite } else { Kind::AtomicRead }, at)?;
        if reads {
            self.written(address, bytes, true)?;
        } else {
            // An update carries earlier releases on, and a store does not.
            self.commons.released.remove(&key);
        }
        if writes && releases {
            let past = self.release(self.thread);
            self.commons.released.entry(key).or_default().merge(&past);
        }
        Ok(())
    }

    /// All that `thread` has done or come to follow so far.
    pub(crate) fn release(&mut self, thread: usize) -> Past {
        self.releases[thread] += 1;
        let mut past = self.pasts[thread].clone();
        past.reach(&self.time(thread));
        past
    }
}
