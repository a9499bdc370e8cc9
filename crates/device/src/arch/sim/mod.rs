//! The simulator back end.
//!
//! The simulator checks every address itself, so nothing here can go wrong. The functions that are
//! `unsafe` on the GPU are so here too, with the same contracts, so that one source serves both.

pub(crate) mod approx;
mod hopper;
mod mma;

pub(crate) use {hopper::*, mma::*};

use super::Space;
use crate::AtomicElement;
use crate::abi::FaultCode;
use crate::element::VECTOR_BYTES;
use bytemuck::{Pod, cast};
use core::panic::Location;
use half::{bf16, f16};
use inbounds_sim::{Address, Cause, thread};

pub(crate) use thread::{
    block_index, block_size, commit_copies, index as thread_index, shared_base, shuffle,
    sync_block, sync_warp,
};

pub(crate) unsafe fn assume_block_size(_: usize) {}

#[inline]
#[track_caller]
pub(crate) unsafe fn load<V: Pod>(space: Space, address: u64) -> V {
    let mut value = V::zeroed();
    for (i, part) in bytemuck::bytes_of_mut(&mut value).chunks_mut(VECTOR_BYTES).enumerate() {
        let address = Address(address + (i * VECTOR_BYTES) as u64);
        match space {
            Space::Constant => thread::load_constant(address, part),
            Space::Global | Space::Shared => thread::load(address, part),
        }
    }
    value
}

#[inline]
#[track_caller]
pub(crate) unsafe fn store<V: Pod>(_: Space, address: u64, value: V) {
    for (i, part) in bytemuck::bytes_of(&value).chunks(VECTOR_BYTES).enumerate() {
        thread::store(Address(address + (i * VECTOR_BYTES) as u64), part);
    }
}

#[track_caller]
pub(crate) unsafe fn fetch_add<T: AtomicElement>(_: Space, address: u64, value: T) -> T {
    cast(thread::update(Address(address), |old| match T::IS_FLOAT {
        true => (f32::from_bits(old) + cast::<T, f32>(value)).to_bits(),
        false => old.wrapping_add(cast(value)),
    }))
}

#[track_caller]
pub(crate) unsafe fn store_atomic<T: AtomicElement>(address: u64, value: T) {
    thread::store_atomic(Address(address), cast(value));
}

/// The line of the kernel that made a call. `#[track_caller]` does not reach into closures.
#[derive(Clone, Copy)]
pub(crate) struct Caller(&'static Location<'static>);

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
) {
    if is_active {
        // SAFETY: the caller's promise.
        unsafe { start_copy(to, from, VECTOR_BYTES, read, at) };
    }
}

pub(crate) const COPIES_PARTS: bool = true;

pub(crate) unsafe fn start_partial_copy(to: u32, from: u64, read: u32, at: Caller) {
    thread::start_copy(Address::shared(to), Address(from), [VECTOR_BYTES, read as usize], at.0);
}

pub(crate) unsafe fn load_shared<V: Pod>(address: u32, at: Caller) -> V {
    let mut value = V::zeroed();
    thread::load_at(Address::shared(address), bytemuck::bytes_of_mut(&mut value), at.0);
    value
}

pub(crate) unsafe fn store_shared<V: Pod>(address: u32, value: V, at: Caller) {
    for (part, address) in
        bytemuck::bytes_of(&value).chunks(VECTOR_BYTES).zip((address..).step_by(VECTOR_BYTES))
    {
        thread::store_at(Address::shared(address), part, at.0);
    }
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
pub(crate) fn fault(code: FaultCode, index: usize, limit: usize) -> ! {
    let cause: Cause = code.cause(index, limit);
    thread::fault(Location::caller(), cause)
}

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
