//! Vector clocks: which asynchronous work is known to be done.

/// The point at which an agent has finished `count` things: a warp its groups of products, or a barrier
/// its phases. Warps are numbered first.
#[derive(Clone, Copy)]
pub(super) struct Epoch {
    pub(super) agent: usize,
    pub(super) count: u32,
}

/// A count for each agent.
#[derive(Clone, Default)]
pub(super) struct Clock(Vec<u32>);

impl Clock {
    pub(super) fn has_passed(&self, epoch: Epoch) -> bool {
        self.0.get(epoch.agent).copied().unwrap_or(0) >= epoch.count
    }

    pub(super) fn pass(&mut self, Epoch { agent, count }: Epoch) {
        self.0.resize(self.0.len().max(agent + 1), 0);
        self.0[agent] = self.0[agent].max(count);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(mine, &theirs)| *mine = theirs.max(*mine));
    }
}
