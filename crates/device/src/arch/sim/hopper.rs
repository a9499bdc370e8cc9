//! Hopper's instructions in the simulator. `arch/ptx/hopper` has their contracts.

use super::Caller;
use crate::abi::{MAP_WORDS, Multiply};
use crate::hopper::{Factor, Format};
use inbounds_sim::{Product, TensorMap, pair};

pub(crate) use pair::{check_finished, commit_products, sync as sync_pair};

#[derive(Clone, Copy)]
pub(crate) struct Map(TensorMap);

pub(crate) fn map_at(words: &[u64], start: usize) -> Map {
    Map(TensorMap::decode(core::array::from_fn::<_, MAP_WORDS, _>(|i| words[start + i])))
}

pub(crate) unsafe fn prefetch_map(_: Map) {}

pub(crate) unsafe fn shrink_registers<const COUNT: usize>() {}

pub(crate) unsafe fn grow_registers<const COUNT: usize>() {}

pub(crate) unsafe fn init_barrier(address: u32, arrivals: u32) {
    pair::init_barrier(address, arrivals);
}

#[track_caller]
pub(crate) unsafe fn arrive_expecting(barrier: u32, bytes: u32) {
    pair::arrive(barrier, bytes);
}

#[track_caller]
pub(crate) unsafe fn arrive_in_block(barrier: u32, rank: u32) {
    if rank < 2 {
        pair::arrive(pair::in_block(barrier, rank), 0);
    }
}

#[track_caller]
pub(crate) unsafe fn wait_phase<const MULTIPLIES: bool>(barrier: u32, parity: u32) {
    pair::wait_phase(barrier, parity);
}

pub(crate) unsafe fn bulk_load(map: Map, corner: [u32; 3], to: u32, barrier: u32, at: Caller) {
    pair::load(map.0, corner, to, barrier, at.0);
}

pub(crate) unsafe fn bulk_load_both(map: Map, corner: [u32; 3], to: u32, barrier: u32, at: Caller) {
    for rank in 0..2 {
        pair::load(map.0, corner, pair::in_block(to, rank), pair::in_block(barrier, rank), at.0);
    }
}

pub(crate) fn fence_for_bulk() {}

pub(crate) unsafe fn bulk_store(map: Map, corner: [u32; 3], from: u32, at: Caller) {
    pair::store(map.0, corner, from, at.0);
}

#[track_caller]
pub(crate) fn wait_stores<const PENDING: usize>() {
    pair::wait_stores(PENDING);
}

pub(crate) unsafe fn begin_products<const A: bool, const W: bool>() {}

pub(crate) unsafe fn multiply<T: Factor, const COLS: usize, const A: bool, const W: bool>(
    sums: &mut [[f32; 4]; 32],
    Multiply { descriptors, adds }: Multiply,
    at: Caller,
) -> u32 {
    let format = match T::FORMAT {
        Format::Bf16 => inbounds_sim::Format::Bf16,
        Format::F16 => inbounds_sim::Format::F16,
        Format::Tf32 => inbounds_sim::Format::Tf32,
    };
    let product = Product { format, descriptors, transposed: [A, W], adds };
    pair::multiply(product, &mut sums[..COLS / 8], at.0)
}

#[track_caller]
pub(crate) fn wait_products<const PENDING: usize>() {
    pair::wait_products(PENDING as u32);
}

pub(crate) fn pin(_: &mut f32) {}
