//! What a thread of a pair of blocks can also do: Hopper's instructions. Each panics outside a launch.

use crate::block::{CLUSTER_STRIDE, Caller};
use crate::scheduler::{Rendezvous, suspend_at};
use crate::thread::{with_block, with_block_at};
use crate::{Product, TensorMap};
use std::panic::Location;

/// The same place in the shared memory of the pair's block `rank`.
pub fn in_block(address: u32, rank: u32) -> u32 {
    address % CLUSTER_STRIDE + rank * CLUSTER_STRIDE
}

/// Waits for both blocks.
#[track_caller]
pub fn sync() {
    suspend_at(Location::caller(), Rendezvous::Cluster);
}

/// Sets up a memory barrier whose phases each take this many `arrivals`.
#[track_caller]
pub fn mbarrier_init(address: u32, arrivals: u32) {
    with_block(|block| {
        block.hopper.mbarrier_init(address, arrivals);
        Ok(())
    })
}

/// Arrives at a memory barrier, and makes its phase wait for `bytes` more.
#[track_caller]
pub fn arrive(barrier: u32, bytes: u32) {
    with_block(|block| block.hopper.arrive(block.thread, barrier, bytes))
}

/// Waits for the end of a memory barrier's phase of this `parity`.
#[track_caller]
pub fn mbarrier_wait(barrier: u32, parity: u32) {
    if !with_block(|block| Ok(block.hopper.try_wait(block.thread, barrier, parity))) {
        suspend_at(Location::caller(), Rendezvous::Phase { barrier, parity });
    }
}

/// Starts to copy the box at `corner` to `to`, and counts its bytes at `barrier`.
pub fn load(map: TensorMap, corner: [u32; 3], to: u32, barrier: u32, at: Caller) {
    with_block_at(at, |block| block.tma_load(map, corner, [to, barrier], at))
}

/// Starts to copy shared memory at `from` to the box at `corner`.
pub fn store(map: TensorMap, corner: [u32; 3], from: u32, at: Caller) {
    with_block_at(at, |block| {
        block.tma_store(map, corner, from, at);
        Ok(())
    })
}

/// Finishes all but the newest `left` of this thread's stores.
#[track_caller]
pub fn tma_store_wait(left: usize) {
    with_block(|block| block.tma_store_wait(left))
}

/// Starts a product into this thread's `sums`, and returns the number of its group.
pub fn multiply(product: Product, sums: &mut [[f32; 4]], at: Caller) -> u32 {
    with_block_at(at, |block| block.multiply(product, sums, at))
}

/// Makes a group of this thread's products since the last call.
#[track_caller]
pub fn wgmma_commit() {
    with_block(|block| {
        block.hopper.wgmma_commit(block.thread);
        Ok(())
    })
}

/// Finishes all but the newest `groups_left` groups of this thread's products.
#[track_caller]
pub fn wgmma_wait(groups_left: u32) {
    with_block(|block| {
        block.hopper.wgmma_wait(block.thread, groups_left);
        Ok(())
    })
}

/// With checking on, requires this thread to have waited for its group of this `number`.
#[track_caller]
pub fn check_finished(number: u32) {
    with_block(|block| match block.checked {
        true => block.hopper.check_finished(block.thread, number),
        false => Ok(()),
    })
}
