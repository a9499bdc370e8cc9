//! Tells a wait from work.
//!
//! An atomic that changes nothing is a *poll*. A thread that makes the same poll twice, with no atomic changed and no
//! thread ended in between, is waiting.

use rustc_hash::FxHashSet;

/// How much waiting ends a launch, in polls. It takes about a second.
const PATIENCE: usize = 1 << 22;

/// What the blocks that run together have done since the last progress.
#[derive(Default)]
pub(crate) struct Watch {
    polls: FxHashSet<u64>,
    /// A round ends when each block has waited, or with any progress.
    round: u64,
    waiting_blocks: usize,
    waits_in_round: usize,
    waited: usize,
}

impl Watch {
    /// Notes something that could end a wait.
    #[inline]
    pub(crate) fn progress(&mut self) {
        if !self.polls.is_empty() {
            self.polls = FxHashSet::default();
            self.start_over();
        }
    }

    fn start_over(&mut self) {
        self.waited = 0;
        self.next_round();
    }

    fn next_round(&mut self) {
        (self.round, self.waiting_blocks, self.waits_in_round) = (self.round + 1, 0, 0);
    }

    /// Notes a poll with this hash, and says whether it is a wait. `round` is the last in which its block waited.
    pub(crate) fn is_wait(&mut self, poll: u64, round: &mut u64) -> bool {
        if self.polls.insert(poll) {
            self.start_over();
            return false;
        }
        self.waiting_blocks += usize::from(std::mem::replace(round, self.round) != self.round);
        self.waits_in_round += 1;
        true
    }

    /// Whether all of these `blocks`, with so many `threads` between them, have waited since this was last true.
    pub(crate) fn all_wait(&mut self, blocks: usize, threads: usize) -> bool {
        let all = self.waiting_blocks >= blocks;
        if all {
            // A block at work can keep a round open for long. Looking at a thread costs less than a poll.
            self.waited += self.waits_in_round.min(threads) + threads / 16;
            self.next_round();
        }
        all
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.waited > PATIENCE
    }
}
