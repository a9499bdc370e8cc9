//! What stopped a kernel, and where.

use crate::Address;
use std::fmt;
use std::panic::Location;

/// A thread at a line of source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The thread's index in its block.
    pub thread: usize,
}

impl Site {
    #[doc(hidden)]
    pub fn new(file: String, line: u32, thread: usize) -> Self {
        Self { file, line, thread }
    }

    pub(crate) fn at(location: &Location<'_>, thread: usize) -> Self {
        Self::new(location.file().to_owned(), location.line(), thread)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} at {}:{}", self.thread, self.file, self.line)
    }
}

/// Why a kernel stopped. The GPU reports the first three; the rest need the simulator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A bounds check failed.
    OutOfBounds {
        /// The position that was asked for.
        index: usize,
        /// The extent of its axis.
        extent: usize,
    },
    /// A vector access or aligned window did not start on a whole vector.
    Misaligned {
        /// The position that was asked for.
        index: usize,
        /// What it must be a multiple of.
        multiple: usize,
    },
    /// The kernel panicked.
    Panic {
        /// The message. The GPU has none for a panic inside `core`, such as that of `unwrap`.
        message: Option<String>,
    },
    /// Two threads reached one element, one of them writing, with no barrier between, and no release and acquire.
    #[non_exhaustive]
    Race {
        /// Whether the element is in shared memory, not global.
        shared: bool,
        /// Whether the faulting access writes.
        writes: bool,
        /// The earlier access.
        other: Site,
        /// Whether the earlier access writes.
        other_writes: bool,
        /// Its block, if that is another.
        other_block: Option<usize>,
    },
    /// An element was used while an asynchronous copy into it was under way.
    #[non_exhaustive]
    CopyInFlight {
        /// Where the copy was started.
        copy: Site,
    },
    /// An element was read before anything wrote it.
    #[non_exhaustive]
    UnwrittenRead {
        /// Whether the element is in shared memory, not global.
        shared: bool,
        /// Whether an atomic read it.
        atomic: bool,
    },
    /// A thread waits at a barrier or shuffle that another does not reach.
    #[non_exhaustive]
    DivergentBarrier {
        /// The thread that does not come.
        absent: usize,
        /// Where it waits instead, or `None` when it has returned.
        waits_at: Option<Site>,
        /// If both wait at one line of a function, an arm of a branch that only one of them is in.
        branch: Option<Site>,
    },
    /// A thread waits for a stage of a pipeline, and no thread is left to fill or release it.
    #[non_exhaustive]
    Deadlock {
        /// A thread that waits elsewhere, in this block or its partner, if there is one.
        other: Option<Site>,
    },
    /// Sums were read while the tensor cores were still adding to them.
    SumsInFlight,
    /// Every running block waits for an atomic, and none changes one.
    #[non_exhaustive]
    EndlessWait {
        /// The blocks that have not started, for lack of room beside those that wait.
        unstarted: usize,
    },
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = |shared: &bool| if *shared { "shared" } else { "global" };
        let access = |writes: &bool| if *writes { "write" } else { "read" };
        match self {
            Self::OutOfBounds { index, extent } => {
                // No extent passes `isize::MAX`, so a larger index has most likely gone below 0.
                write!(f, "index {} is out of bounds for an extent of {extent}", *index as isize)
            }
            Self::Misaligned { index, multiple } => {
                write!(f, "index {index} must be a multiple of {multiple} for vector access")
            }
            Self::Panic { message: Some(message) } => write!(f, "panicked: {message}"),
            Self::Panic { message: None } => {
                write!(f, "panicked (run it on the simulator to see the message)")
            }
            Self::Race { writes, other, other_writes, other_block: Some(block), .. } => write!(
                f,
                "race between blocks: no release and acquire separate this {} from the {} by block {block}, {other}",
                access(writes),
                access(other_writes)
            ),
            Self::Race { shared, writes, other, other_writes, .. } => write!(
                f,
                "race in {} memory: no barrier separates this {} from the {} by {other}",
                space(shared),
                access(writes),
                access(other_writes)
            ),
            Self::CopyInFlight { copy } => write!(
                f,
                "race in shared memory: the copy started by {copy} has not been waited for"
            ),
            Self::UnwrittenRead { shared: false, atomic: true } => write!(
                f,
                "atomic access to global memory that nothing has written: make the tensor with `zeros`, not `unwritten`"
            ),
            Self::UnwrittenRead { shared: true, atomic: true } => write!(
                f,
                "atomic access to shared memory that nothing has written: `set` it first, and then `block::sync`"
            ),
            Self::UnwrittenRead { shared, .. } => write!(
                f,
                "read of {} memory that nothing has written: if another thread writes it, a barrier is missing",
                space(shared)
            ),
            Self::DivergentBarrier { absent, waits_at: None, .. } => {
                write!(
                    f,
                    "divergent barrier or shuffle: thread {absent} returned without reaching it"
                )
            }
            Self::DivergentBarrier {
                absent, branch: Some(Site { file, line, thread }), ..
            } => write!(
                f,
                "divergent barrier or shuffle: thread {absent} reaches it by another call, as thread {thread} has \
                 taken the branch at {file}:{line}"
            ),
            Self::DivergentBarrier { waits_at: Some(site), .. } => {
                write!(f, "divergent barrier or shuffle: another one holds {site}")
            }
            Self::Deadlock { other: None } => {
                write!(f, "deadlock: all who could end this wait have returned")
            }
            Self::Deadlock { other: Some(site) } => {
                write!(f, "deadlock: this wait cannot end, nor can that of {site}")
            }
            Self::EndlessWait { unstarted: 0 } => {
                write!(
                    f,
                    "endless wait: every thread that could change this atomic has returned, or waits too"
                )
            }
            Self::EndlessWait { unstarted } => write!(
                f,
                "endless wait: every running block waits, and {unstarted} more have no room to start: launch \
                 `Blocks::resident()`, or wait only for blocks that have taken an earlier ticket"
            ),
            Self::SumsInFlight => {
                write!(f, "race: these sums are read before their product has been waited for")
            }
        }
    }
}

/// The first thing that went wrong in a launch.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The block's index in the launch.
    pub block: usize,
    /// The thread and its line.
    pub site: Site,
    /// What it did.
    pub cause: Cause,
    /// What it did that to.
    pub subject: Subject,
}

/// What a fault is about.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// No memory, as for a panic or a barrier.
    Nothing,
    /// What the kernel has said, for a check of its own.
    Label(u32),
    /// The element that holds this byte.
    Element(Address),
}

impl Fault {
    /// `site` and `cause` count threads from the start of block `first`, and on through its partner.
    pub(crate) fn new(
        first: usize,
        block_size: usize,
        mut site: Site,
        mut cause: Cause,
        subject: Subject,
    ) -> Self {
        let block = first + site.thread / block_size;
        site.thread %= block_size;
        match &mut cause {
            Cause::Race { other, .. }
            | Cause::CopyInFlight { copy: other }
            | Cause::Deadlock { other: Some(other) } => other.thread %= block_size,
            Cause::DivergentBarrier { absent, waits_at, branch } => {
                *absent %= block_size;
                waits_at.iter_mut().chain(branch).for_each(|other| other.thread %= block_size);
            }
            _ => {}
        }
        Self { block, site, cause, subject }
    }
}
