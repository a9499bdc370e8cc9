//! Spreads the blocks of a launch across cores.

use crate::block::Block;
use crate::thread::{self, BLOCK};
use crate::{Fault, Memory, scheduler};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

/// Each worker keeps up to 1,024 stacks of two mappings, and Linux allows a process 65,530.
const MAX_WORKERS: usize = 16;

/// A pool of our own, so that a program's other work never runs on a worker amid a block.
fn workers() -> io::Result<&'static ThreadPool> {
    static WORKERS: OnceLock<ThreadPool> = OnceLock::new();
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock();
    if let Some(pool) = WORKERS.get() {
        return Ok(pool);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let builder = ThreadPoolBuilder::new().thread_name(|i| format!("inbounds-sim-{i}"));
    let pool = builder.num_threads(cores.min(MAX_WORKERS)).build().map_err(io::Error::other)?;
    thread::install_panic_hook();
    Ok(WORKERS.get_or_init(|| pool))
}

/// The geometry and memory of one launch.
pub struct Launch {
    /// The number of blocks.
    pub blocks: usize,
    /// The number of threads in each.
    pub threads: usize,
    /// Whether blocks run in pairs, as a cluster of two. Their number is then even.
    pub paired: bool,
    /// The size of each block's shared memory.
    pub shared_bytes: usize,
    /// The size of the smallest element in shared memory.
    pub shared_element: usize,
    /// All the global memory that the kernel can reach.
    pub memories: Vec<Arc<Memory>>,
    /// Whether to look for races, unwritten reads and divergent barriers.
    pub checked: bool,
}

impl Launch {
    /// The number of blocks that run together.
    pub(crate) fn cluster_size(&self) -> usize {
        1 + usize::from(self.paired)
    }

    /// Calls `kernel` once for each thread of each block. The lowest block that faults is reported.
    /// It is an error if the system has no room for the threads or their stacks.
    pub fn run(&self, kernel: &(dyn Fn() + Sync)) -> io::Result<Option<Fault>> {
        let run_block = |state: &mut Option<Block>, turn: usize| {
            if let Err(error) = scheduler::reserve_stacks(self.threads * self.cluster_size()) {
                return Some(Err(error));
            }
            let first = turn * self.cluster_size();
            let mut block = state.take().unwrap_or_else(|| Block::new(self));
            block.start(first);
            BLOCK.set(Some(block));
            let outcome = scheduler::run_block(self, kernel);
            *state = BLOCK.take();
            outcome.err().map(|(site, cause)| Ok(Fault::new(first, self.threads, site, cause)))
        };
        let blocks =
            (0..self.blocks / self.cluster_size()).into_par_iter().map_init(|| None, run_block);
        workers()?.install(|| blocks.find_map_first(|fault| fault)).transpose()
    }
}
