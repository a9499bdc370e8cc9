//! Finds accesses to one element that no barrier orders.
//!
//! Only threads of one block are compared: a launch hands each block its own tiles, and memory that
//! blocks share is read-only or atomic.

use crate::{Cause, Site, WARP};
use std::panic::Location;

/// What an access does to its element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Read,
    Write,
    Atomic,
    /// The start of an asynchronous copy into it.
    Copy,
}

/// An access, timed by the barriers that its thread had passed.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) location: &'static Location<'static>,
    pub(crate) kind: Kind,
    pub(crate) thread: u16,
    pub(crate) block_barriers: u32,
    pub(crate) warp_barriers: u32,
}

/// What lies between an access and a later one that it is not ordered with.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Ordered,
    SameWarp,
    OtherWarp,
}

impl Access {
    fn distance(&self, later: &Self) -> Distance {
        if self.thread == later.thread || self.block_barriers != later.block_barriers {
            Distance::Ordered
        } else if usize::from(self.thread) / WARP != usize::from(later.thread) / WARP {
            Distance::OtherWarp
        } else if self.warp_barriers == later.warp_barriers {
            Distance::SameWarp
        } else {
            Distance::Ordered
        }
    }

    fn site(&self) -> Site {
        Site::at(self.location, self.thread.into())
    }
}

/// Two accesses that stand for many: the latest, and the one farthest from it.
///
/// Warps run one after another between block barriers, so whatever is ordered after these two is
/// ordered after the rest.
#[derive(Clone, Copy, Default)]
struct Witnesses([Option<Access>; 2]);

impl Witnesses {
    #[inline]
    fn add(&mut self, access: Access) {
        let distance =
            |old: Option<Access>| old.map_or(Distance::Ordered, |old| old.distance(&access));
        let [latest, farthest] = self.0;
        let farthest = if distance(latest) > distance(farthest) { latest } else { farthest };
        self.0 = [Some(access), farthest];
    }

    #[inline]
    fn conflict(&self, access: &Access) -> Option<&Access> {
        let both_atomic = |old: &Access| old.kind == Kind::Atomic && access.kind == Kind::Atomic;
        let mut earlier = self.0.iter().flatten();
        earlier.find(|old| old.distance(access) != Distance::Ordered && !both_atomic(old))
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
    pub(crate) fn record(&mut self, access: Access, shared: bool) -> Result<(), Cause> {
        if let Some(copy @ Access { kind: Kind::Copy, .. }) = self.writes.0[0] {
            return Err(Cause::CopyInFlight { copy: copy.site() });
        }
        let writes = access.kind != Kind::Read;
        let read = if writes { self.reads.conflict(&access) } else { None };
        if let Some(other) = self.writes.conflict(&access).or(read) {
            let other_writes = other.kind != Kind::Read;
            return Err(Cause::Race { shared, writes, other: other.site(), other_writes });
        }
        if writes { &mut self.writes } else { &mut self.reads }.add(access);
        Ok(())
    }

    /// Ends the copy in flight: from now on it counts as the write `landing`.
    pub(crate) fn land(&mut self, landing: Access) {
        self.writes.0[0] = Some(landing);
    }
}
