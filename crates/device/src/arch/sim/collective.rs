//! Barriers, shuffles and votes in the simulator. `arch/ptx/collective.rs` has their contracts.

use super::Caller;
use crate::arch::Source;
use inbounds_sim::{Collective, thread};

pub(crate) use thread::sync_block;

pub(crate) fn sync_lanes<const N: usize>(at: Caller) {
    Collective::Sync.run(N, at.0);
}

#[inline]
pub(crate) fn shuffle<const N: usize>(value: u32, source: Source, at: Caller) -> u32 {
    let own = || thread::index() % N;
    let from = match source {
        Source::Lane(lane) => lane,
        Source::Xor(bits) => own() ^ bits,
        Source::Below(distance) => own().checked_sub(distance).unwrap_or_else(own),
        Source::Above(distance) => {
            Some(own() + distance).filter(|&lane| lane < N).unwrap_or_else(own)
        }
    };
    Collective::Shuffle { value, from: from as u8 }.run(N, at.0)
}

pub(crate) fn ballot<const N: usize>(vote: bool, at: Caller) -> u32 {
    Collective::Ballot(vote).run(N, at.0)
}

pub(crate) fn match_any<const N: usize>(value: u32, at: Caller) -> u32 {
    Collective::Match(value).run(N, at.0)
}
