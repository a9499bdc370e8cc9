//! Spreads the blocks of a launch across cores.

use crate::{Fault, Memory, resident, scheduler, thread};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

/// A stack takes two mappings, and Linux allows a process 65,530.
const MAX_WORKERS: usize = 16;
const KEPT_STACKS: usize = 1024;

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

/// An allocation, as one launch uses it.
#[derive(Clone)]
pub struct Global {
    /// Its bytes.
    pub memory: Arc<Memory>,
    /// The size of the smallest access to it, a power of two.
    pub unit: usize,
    /// Whether one block's plain access can meet another's write.
    pub is_scattered: bool,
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
    /// The size of the smallest access to shared memory, a power of two.
    pub shared_element: usize,
    /// All the global memory that the kernel can reach.
    pub memories: Vec<Global>,
    /// Whether a block can see what another writes. They then run on one worker.
    pub cooperates: bool,
    /// Whether to look for races, unwritten reads and divergent barriers.
    pub checked: bool,
}

impl Launch {
    /// The number of blocks that run together.
    pub(crate) fn cluster_size(&self) -> usize {
        1 + usize::from(self.paired)
    }

    /// The most blocks of `threads` that can wait for one another.
    pub fn most_resident(threads: usize) -> usize {
        resident::MAX_THREADS / threads
    }

    /// Calls `kernel` once for each thread of each block. It is an error if the system has no room for the threads or
    /// their stacks.
    ///
    /// The same launch always gives the same fault: that of the lowest block or, if they cooperate, the first.
    pub fn run(&self, kernel: &(dyn Fn() + Sync)) -> io::Result<Option<Fault>> {
        let numbers = 0..self.blocks / self.cluster_size();
        workers()?.install(|| {
            if self.cooperates {
                let outcome = resident::run(self, kernel, numbers, &mut Vec::new());
                scheduler::keep_stacks(KEPT_STACKS);
                return outcome;
            }
            let alone = |spare: &mut _, number| {
                resident::run(self, kernel, number..number + 1, spare).transpose()
            };
            numbers
                .into_par_iter()
                .map_init(Vec::new, alone)
                .find_map_first(|fault| fault)
                .transpose()
        })
    }
}
