//! Finds accesses to one element that nothing orders: no barrier, and no release and acquire.

use crate::order::Past;
use crate::{Cause, Site, WARP};
use std::panic::Location;

/// What an access does to its element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// The start of an asynchronous copy into it.
    Copy,
}

impl Kind {
    fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

/// A thread, with the barriers that it has passed and the releases that it has made.
#[derive(Clone, Copy)]
pub(crate) struct Time {
    pub(crate) block: u32,
    pub(crate) thread: u16,
    pub(crate) block_barriers: u32,
    pub(crate) warp_barriers: u32,
    pub(crate) releases: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) location: &'static Location<'static>,
    pub(crate) kind: Kind,
    pub(crate) time: Time,
}

/// What lies between an access and a later one that it is not ordered with.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Ordered,
    SameWarp,
    OtherWarp,
    OtherBlock,
}

impl Access {
    /// `past` is that of the later access's thread.
    #[inline]
    fn distance(&self, later: &Self, past: &Past) -> Distance {
        let (then, now) = (&self.time, &later.time);
        let distance = if then.block != now.block {
            Distance::OtherBlock
        } else if then.thread == now.thread || then.block_barriers != now.block_barriers {
            return Distance::Ordered;
        } else if usize::from(then.thread) / WARP != usize::from(now.thread) / WARP {
            Distance::OtherWarp
        } else if then.warp_barriers == now.warp_barriers {
            Distance::SameWarp
        } else {
            return Distance::Ordered;
        };
        if past.holds(then) { Distance::Ordered } else { distance }
    }

    fn site(&self) -> Site {
        Site::at(self.location, self.time.thread.into())
    }
}

/// Two accesses that stand for many: the latest, and the one farthest from it.
///
/// Warps run one after another between block barriers, so whatever is ordered after these two is
/// ordered after the rest. Where atomics give the order that need not hold, and a race can be missed.
#[derive(Clone, Copy, Default)]
struct Witnesses([Option<Access>; 2]);

impl Witnesses {
    #[inline]
    fn add(&mut self, access: Access, past: &Past) {
        let distance =
            |old: Option<Access>| old.map_or(Distance::Ordered, |old| old.distance(&access, past));
        let [latest, farthest] = self.0;
        let farthest = if distance(latest) > distance(farthest) { latest } else { farthest };
        self.0 = [Some(access), farthest];
    }

    #[inline]
    fn conflict(&self, access: &Access, past: &Past) -> Option<&Access> {
        let both_atomic = |old: &Access| old.kind.is_atomic() && access.kind.is_atomic();
        let mut earlier = self.0.iter().flatten();
        earlier.find(|old| !both_atomic(old) && old.distance(access, past) != Distance::Ordered)
    }
}

/// The accesses to one element that a later one could race with.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    writes: Witnesses,
    reads: Witnesses,
}

impl History {
    /// Adds `access`, or says what it races with.
    #[inline]
    pub(crate) fn record(
        &mut self,
        access: Access,
        past: &Past,
        shared: bool,
    ) -> Result<(), Cause> {
        if let Some(copy @ Access { kind: Kind::Copy, .. }) = self.writes.0[0] {
            return Err(Cause::CopyInFlight { copy: copy.site() });
        }
        let writes = access.kind.writes();
        let read = if writes { self.reads.conflict(&access, past) } else { None };
        if let Some(other) = self.writes.conflict(&access, past).or(read) {
            let other_writes = other.kind.writes();
            let other_block =
                (other.time.block != access.time.block).then_some(other.time.block as usize);
            return Err(Cause::Race {
                shared,
                writes,
                other: other.site(),
                other_writes,
                other_block,
            });
        }
        if writes { &mut self.writes } else { &mut self.reads }.add(access, past);
        Ok(())
    }

    /// Ends the copy in flight: from now on it counts as the write `landing`.
    pub(crate) fn land(&mut self, landing: Access) {
        self.writes.0[0] = Some(landing);
    }
}
