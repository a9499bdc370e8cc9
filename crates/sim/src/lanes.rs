//! What the lanes of a warp, or of an aligned group in one, do together.

use crate::WARP;
use crate::block::Caller;
use crate::scheduler::{Rendezvous, suspend_at};

/// One lane's part in a collective. Only `Sync` orders memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Collective {
    /// A barrier.
    Sync,
    /// Offers `value`, and gets what the group's lane `from` has offered.
    Shuffle {
        /// The offer.
        value: u32,
        /// Below the group's size.
        from: u8,
    },
    /// Gets a bit for each of the warp's lanes that is in the group and has voted true.
    Ballot(bool),
    /// The same for those that have offered this value.
    Match(u32),
}

impl Collective {
    /// Waits for this thread's group of `size` lanes, a power of two, and returns its answer.
    pub fn run(self, size: usize, at: Caller) -> u32 {
        suspend_at(at, Rendezvous::Lanes(size as u8, self))
    }

    pub(crate) fn offer(self) -> u32 {
        match self {
            Self::Sync => 0,
            Self::Ballot(vote) => vote.into(),
            Self::Shuffle { value, .. } | Self::Match(value) => value,
        }
    }

    /// The answer, given the `offers` of a group that starts at thread `first`.
    pub(crate) fn answer(self, offers: &[u32], first: usize) -> u32 {
        let lanes_with = |value| {
            let bits = offers.iter().rev().map(|&offer| u32::from(offer == value));
            bits.fold(0, |mask, bit| mask << 1 | bit) << (first % WARP)
        };
        match self {
            Self::Sync => 0,
            Self::Shuffle { from, .. } => offers[usize::from(from) % offers.len()],
            Self::Ballot(_) => lanes_with(1),
            Self::Match(value) => lanes_with(value),
        }
    }
}
