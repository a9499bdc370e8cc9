//! Vector clocks: which accesses a thread has come to follow by release and acquire.

use crate::WARP;
use crate::race::Time;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Who counts time within a block: the block and each warp by their barriers, and each thread by its releases.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Agent {
    Block,
    Warp(u16),
    Thread(u16),
}

fn counts(time: &Time) -> [((u32, Agent), u32); 3] {
    [
        ((time.block, Agent::Block), time.block_barriers),
        ((time.block, Agent::Warp(time.thread / WARP as u16)), time.warp_barriers),
        ((time.block, Agent::Thread(time.thread)), time.releases),
    ]
}

/// For each block and agent, the count below which all its accesses are in the past. Copies share their table.
#[derive(Clone, Default)]
pub(crate) struct Past(Option<Rc<FxHashMap<(u32, Agent), u32>>>);

impl Past {
    /// Whether it holds what was done at `time`.
    #[inline]
    pub(crate) fn holds(&self, time: &Time) -> bool {
        let Some(table) = &self.0 else { return false };
        counts(time).iter().any(|(agent, count)| table.get(agent).is_some_and(|end| count < end))
    }

    /// Adds what comes before `time`, by its own thread or behind a barrier.
    pub(crate) fn reach(&mut self, time: &Time) {
        counts(time).into_iter().for_each(|(agent, count)| self.raise(agent, count));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (None, _) => *self = other.clone(),
            (Some(own), Some(table)) if Rc::ptr_eq(own, table) => {}
            (_, Some(table)) => table.iter().for_each(|(&agent, &count)| self.raise(agent, count)),
        }
    }

    fn raise(&mut self, agent: (u32, Agent), count: u32) {
        let table = self.0.get_or_insert_default();
        if table.get(&agent).copied().unwrap_or(0) < count {
            Rc::make_mut(table).insert(agent, count);
        }
    }

    /// Gives each of the threads that meet at a barrier the past of all.
    pub(crate) fn pool(threads: &mut [Self]) {
        let mut all = Self::default();
        threads.iter().for_each(|past| all.merge(past));
        if all.0.is_some() {
            threads.fill(all);
        }
    }
}
