//! Hopper's instructions in the simulator. `arch/ptx/hopper` has their contracts.

use super::Caller;
use crate::abi::{MAP_WORDS, WgmmaOperands};
use crate::hopper::{Factor, Format};
use inbounds_sim::{Product, TensorMap, cluster};

pub(crate) use cluster::{check_finished, sync as cluster_sync, wgmma_commit};

#[derive(Clone, Copy)]
pub(crate) struct Map(TensorMap);

pub(crate) fn map_at(words: &[u64], start: usize) -> Map {
    Map(TensorMap::decode(core::array::from_fn::<_, MAP_WORDS, _>(|i| words[start + i])))
}

pub(crate) unsafe fn prefetch_map(_: Map) {}

pub(crate) unsafe fn shrink_registers<const COUNT: usize>() {}

pub(crate) unsafe fn grow_registers<const COUNT: usize>() {}

pub(crate) unsafe fn mbarrier_init(address: u32, arrivals: u32) {
    cluster::mbarrier_init(address, arrivals);
}

#[track_caller]
pub(crate) unsafe fn mbarrier_arrive_expect_tx(barrier: u32, bytes: u32) {
    cluster::arrive(barrier, bytes);
}

#[track_caller]
pub(crate) unsafe fn mbarrier_arrive_in_block(barrier: u32, rank: u32) {
    if rank < 2 {
        cluster::arrive(cluster::in_block(barrier, rank), 0);
    }
}

#[track_caller]
pub(crate) unsafe fn mbarrier_wait<const MULTIPLIES: bool>(barrier: u32, parity: u32) {
    cluster::mbarrier_wait(barrier, parity);
}

pub(crate) unsafe fn tma_load(map: Map, corner: [u32; 3], to: u32, barrier: u32, at: Caller) {
    cluster::load(map.0, corner, to, barrier, at.0);
}

pub(crate) unsafe fn tma_load_multicast(
    map: Map,
    corner: [u32; 3],
    to: u32,
    barrier: u32,
    at: Caller,
) {
    for rank in 0..2 {
        cluster::load(
            map.0,
            corner,
            cluster::in_block(to, rank),
            cluster::in_block(barrier, rank),
            at.0,
        );
    }
}

pub(crate) fn fence_async_proxy() {}

pub(crate) unsafe fn tma_store(map: Map, corner: [u32; 3], from: u32, at: Caller) {
    cluster::store(map.0, corner, from, at.0);
}

#[track_caller]
pub(crate) fn tma_store_wait<const PENDING: usize>() {
    cluster::tma_store_wait(PENDING);
}

pub(crate) unsafe fn wgmma_fence<const A: bool, const W: bool>() {}

pub(crate) unsafe fn multiply<T: Factor, const COLS: usize, const A: bool, const W: bool>(
    sums: &mut [[f32; 4]; 32],
    WgmmaOperands { descriptors, adds }: WgmmaOperands,
    at: Caller,
) -> u32 {
    let format = match T::FORMAT {
        Format::Bf16 => inbounds_sim::Format::Bf16,
        Format::F16 => inbounds_sim::Format::F16,
        Format::Tf32 => inbounds_sim::Format::Tf32,
    };
    let product = Product { format, descriptors, transposed: [A, W], adds };
    cluster::multiply(product, &mut sums[..COLS / 8], at.0)
}

#[track_caller]
pub(crate) fn wgmma_wait<const PENDING: usize>() {
    cluster::wgmma_wait(PENDING as u32);
}

pub(crate) fn pin(_: &mut f32) {}
