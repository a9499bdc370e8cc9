//! `mbarrier`: a phase ends when its arrivals and its expected bytes have all come.

use super::{Clock, Epoch, Hopper};
use crate::{Cause, WARP};

pub(super) struct Mbarrier {
    /// The phases that have ended.
    ended: Epoch,
    arrivals: u32,
    missing_arrivals: u32,
    /// Negative while bytes are ahead of the arrival that expects them.
    missing_bytes: i64,
    /// What all who have arrived knew, and what they knew when the last phase ended.
    gathered: Clock,
    published: Clock,
}

impl Mbarrier {
    /// The end of the phase that is under way.
    fn next(&self) -> Epoch {
        Epoch { count: self.ended.count + 1, ..self.ended }
    }

    fn advance(&mut self) {
        if (self.missing_arrivals, self.missing_bytes) == (0, 0) {
            (self.ended, self.missing_arrivals) = (self.next(), self.arrivals);
            self.gathered.pass(self.ended);
            self.published.clone_from(&self.gathered);
        }
    }
}

fn misuse(problem: &str) -> Cause {
    Cause::Panic { message: Some(format!("a memory barrier {problem}")) }
}

const UNSET: &str = "is used before it is set up";

impl Hopper {
    pub(crate) fn mbarrier_init(&mut self, address: u32, arrivals: u32) {
        let agent = self.threads.len() / WARP + self.barriers.len();
        let barrier = Mbarrier {
            ended: Epoch { agent, count: 0 },
            arrivals,
            missing_arrivals: arrivals,
            missing_bytes: 0,
            gathered: Clock::default(),
            published: Clock::default(),
        };
        self.barriers.insert(address, barrier);
    }

    /// `thread` arrives, and makes the phase wait for `bytes` more.
    pub(crate) fn arrive(&mut self, thread: usize, address: u32, bytes: u32) -> Result<(), Cause> {
        let barrier = self.barriers.get_mut(&address).ok_or_else(|| misuse(UNSET))?;
        barrier.missing_arrivals = barrier
            .missing_arrivals
            .checked_sub(1)
            .ok_or_else(|| misuse("has too many arrivals"))?;
        barrier.missing_bytes += i64::from(bytes);
        barrier.gathered.merge(&self.threads[thread].known);
        barrier.advance();
        Ok(())
    }

    /// Counts `bytes` as delivered, and returns the end of the phase that they belong to.
    pub(super) fn deliver(&mut self, address: u32, bytes: u32) -> Result<Epoch, Cause> {
        let barrier = self.barriers.get_mut(&address).ok_or_else(|| misuse(UNSET))?;
        let end = barrier.next();
        barrier.missing_bytes -= i64::from(bytes);
        barrier.advance();
        Ok(end)
    }

    /// Whether the last phase of this `parity` has ended. If so, `thread` learns what it gathered.
    pub(crate) fn try_wait(&mut self, thread: usize, address: u32, parity: u32) -> bool {
        let ended = self.barriers.get(&address).filter(|barrier| barrier.ended.count % 2 != parity);
        ended.inspect(|barrier| self.threads[thread].known.merge(&barrier.published)).is_some()
    }
}
