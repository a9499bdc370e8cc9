//! Runs blocks side by side on one worker, so that they can wait for one another.

use crate::block::{Block, Commons};
use crate::scheduler::{self, Threads};
use crate::thread::BLOCK;
use crate::{Cause, Fault, Launch, Site, Subject};
use std::io;
use std::ops::Range;

/// The blocks that run at once until they all wait, and the most threads that do.
const FIRST_BLOCKS: usize = 4;
pub(crate) const MAX_THREADS: usize = 8192;

/// A block, or a pair, that has started.
struct Resident<'a> {
    /// Each is `None` only for a moment.
    threads: Option<Threads<'a>>,
    block: Option<Box<Block>>,
}

impl Resident<'_> {
    fn block(&mut self) -> &mut Block {
        self.block.as_mut().expect("it is not running")
    }

    /// Says whether all its threads have returned.
    fn take_turn(&mut self, commons: &mut Commons) -> Result<bool, Fault> {
        std::mem::swap(&mut self.block().commons, commons);
        BLOCK.set(self.block.take());
        let outcome = self.threads.as_mut().expect("it has not ended").take_turn();
        self.block = BLOCK.take();
        std::mem::swap(&mut self.block().commons, commons);
        outcome.map_err(|(site, cause)| self.block().fault(site, cause))
    }

    /// Unwinds any threads that have not returned. Their destructors can reach the block.
    fn end(&mut self) -> Option<Box<Block>> {
        BLOCK.set(self.block.take());
        self.threads = None;
        BLOCK.take()
    }
}

impl Drop for Resident<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

/// Runs the blocks or pairs of these `numbers`, with their turns in a fixed but uneven order. It takes the state of each
/// from `spare` if it can, and leaves it there.
#[allow(clippy::vec_box, reason = "a block moves at each turn")]
pub(crate) fn run(
    launch: &Launch,
    kernel: &(dyn Fn() + Sync),
    mut numbers: Range<usize>,
    spare: &mut Vec<Box<Block>>,
) -> io::Result<Option<Fault>> {
    let threads = launch.threads * launch.cluster_size();
    let (mut residents, mut commons) = (Vec::new(), Commons::default());
    let (mut room, mut dice) = (FIRST_BLOCKS, 0u64);
    loop {
        while residents.len() < room
            && let Some(number) = numbers.next()
        {
            scheduler::reserve_stacks(threads)?;
            let mut block = spare.pop().unwrap_or_else(|| Box::new(Block::new(launch)));
            block.start(number * launch.cluster_size());
            // SAFETY: each resident is dropped, here or with `residents`.
            let threads = unsafe { Threads::new(launch, kernel) };
            residents.push(Resident { threads: Some(threads), block: Some(block) });
        }
        if residents.is_empty() {
            return Ok(None);
        }
        let next = (dice >> 33) as usize % residents.len();
        // Knuth's linear congruential generator.
        dice = dice.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        match residents[next].take_turn(&mut commons) {
            Err(fault) => return Ok(Some(fault)),
            Ok(true) => spare.extend(residents.remove(next).end()),
            Ok(false) if commons.watch.all_wait(residents.len(), residents.len() * threads) => {
                room = (2 * room).min(MAX_THREADS / threads);
                if commons.watch.is_endless() {
                    let block = residents[0].block();
                    let (at, thread, address) = block.last_wait.expect("each block has waited");
                    block.blamed.set(Subject::Element(address));
                    let cause =
                        Cause::EndlessWait { unstarted: numbers.len() * launch.cluster_size() };
                    return Ok(Some(block.fault(Site::at(at, thread), cause)));
                }
            }
            Ok(false) => {}
        }
    }
}
