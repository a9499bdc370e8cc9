//! The simulator back end.
//!
//! The simulator checks every address itself, so nothing here can go wrong. The functions that are
//! `unsafe` on the GPU are so here too, with the same contracts, so that one source serves both.

pub(crate) mod approx;
mod atomic;
mod collective;
mod hopper;
mod mma;

pub(crate) use {atomic::*, collective::*, hopper::*, mma::*};

use super::Space;
use crate::abi::{FaultCode, Label};
use crate::element::{VECTOR_BYTES, unit};
use bytemuck::Pod;
use core::panic::Location;
use half::{bf16, f16};
use inbounds_sim::{Address, thread};

pub(crate) use thread::{
    block_count, block_index, block_size, commit_copies, index as thread_index, shared_base,
};

pub(crate) unsafe fn assume_block_size(_: usize) {}

#[inline]
pub(crate) unsafe fn load_at<V: Pod>(space: Space, address: u64, at: Caller) -> V {
    let mut value = V::zeroed();
    for (i, part) in bytemuck::bytes_of_mut(&mut value).chunks_mut(unit::<V>()).enumerate() {
        let address = Address(address.wrapping_add((i * unit::<V>()) as u64));
        match space {
            Space::Constant => thread::load_constant(address, part, at.0),
            Space::Global | Space::Shared => thread::load(address, part, at.0),
        }
    }
    value
}

#[inline]
pub(crate) unsafe fn store_at<V: Pod>(_: Space, address: u64, value: V, at: Caller) {
    for (i, part) in bytemuck::bytes_of(&value).chunks(unit::<V>()).enumerate() {
        thread::store(Address(address.wrapping_add((i * unit::<V>()) as u64)), part, at.0);
    }
}

#[inline]
pub(crate) unsafe fn load_vector_if(
    is_due: bool,
    space: Space,
    address: u64,
    words: [u32; 4],
    at: Caller,
) -> [u32; 4] {
    // SAFETY: the caller's promise.
    if is_due { unsafe { load_at(space, address, at) } } else { words }
}

/// The line of the kernel that made a call. `#[track_caller]` does not reach into closures.
#[derive(Clone, Copy)]
#[allow(unreachable_pub, reason = "a sealed trait's method takes it")]
pub struct Caller(&'static Location<'static>);

impl Caller {
    #[inline]
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self(Location::caller())
    }
}

pub(crate) unsafe fn start_copy(to: u32, from: u64, bytes: usize, read: bool, at: Caller) {
    thread::start_copy(
        Address::shared(to),
        Address(from),
        [bytes, if read { bytes } else { 0 }],
        at.0,
    );
}

pub(crate) unsafe fn start_vector_copy_if(
    is_active: bool,
    to: u32,
    from: u64,
    read: bool,
    at: Caller,
) -> Held {
    if is_active {
        // SAFETY: the caller's promise.
        unsafe { start_copy(to, from, VECTOR_BYTES, read, at) };
    }
    []
}

pub(crate) type Held = [u32; 0];

pub(crate) unsafe fn end_vector_copy_if(_: bool, _: u32, _: Held) {}

pub(crate) const HAS_CP_ASYNC: bool = true;

pub(crate) unsafe fn start_partial_copy(to: u32, from: u64, read: u32, at: Caller) {
    thread::start_copy(Address::shared(to), Address(from), [VECTOR_BYTES, read as usize], at.0);
}

pub(crate) fn opaque(address: u64) -> u64 {
    address
}

#[inline]
pub(crate) fn keep_rolled() {}

pub(crate) fn opaque_count(count: u32) -> u32 {
    count
}

#[inline]
pub(crate) fn anchor(value: u32) -> u32 {
    value
}

#[track_caller]
pub(crate) fn wait_copies<const PENDING: usize>() {
    thread::wait_copies(PENDING);
}

#[cold]
#[track_caller]
pub(crate) fn fault(code: FaultCode, label: Label, index: usize, limit: usize) {
    thread::fail_check(Location::caller(), code.cause(index, limit), label.0);
}

pub(crate) use std::thread::panicking as is_stopping;

pub(crate) fn exit_after_fault() {}

#[inline]
pub(crate) fn quick_recip_f32(value: f32) -> f32 {
    1.0 / value
}

#[inline]
pub(crate) fn quick_recip_f64(value: f64) -> f64 {
    1.0 / value
}

#[inline]
pub(crate) fn pack_bf16(pair: [f32; 2]) -> [bf16; 2] {
    pair.map(bf16::from_f32)
}

#[inline]
pub(crate) fn pack_f16(pair: [f32; 2]) -> [f16; 2] {
    pair.map(f16::from_f32)
}

#[inline]
pub(crate) fn widen_f16(value: f16) -> f32 {
    value.to_f32()
}

/// Where `mul_add`, `sqrt` and the roundings to an integer are.
pub(crate) use core::primitive::{f32 as F32Math, f64 as F64Math};
