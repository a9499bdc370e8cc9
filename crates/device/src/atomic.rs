//! Atomics, on an element of global or shared memory.
//!
//! `view.atomic(index)` and `shared.atomic()` give an [`AtomicRef`]. Each of its calls takes an ordering, which means
//! what it does in Rust and C++, for all threads of the GPU:
//!
//! | ordering | promise |
//! |---|---|
//! | [`Relaxed`] | this element alone changes in one order that all agree on. A thread that sees a relaxed flag may still see old values in any other element, atomic ones too |
//! | [`Release`], then an [`Acquire`] that reads its value or a later update of it | all that came before the first is seen by all that comes after the second |
//! | [`AcqRel`] | both |
//!
//! Barriers carry that order on. So a block publishes by `block::sync()` and then one thread's release, and takes in by
//! one thread's acquire and then `block::sync()`.
//!
//! ```
//! use inbounds_device::prelude::*;
//!
//! /// Each block adds one to the value of the block before it.
//! #[kernel(threads = 32)]
//! pub fn relay(_: Grid, values: ScatterView<f32, Row>, ready: AtomicView<u32, Row>) {
//!     let own = Row(block::index());
//!     if thread::index() == 0 && own.0 > 0 {
//!         ready.atomic(own - 1).wait_until(Acquire, |flag| flag == 1);
//!         values.set(own, values.get(own - 1) + 1.0);
//!     }
//!     if thread::index() == 0 {
//!         ready.atomic(own).store(1, Release);
//!     }
//! }
//! ```

use crate::arch::{self, Caller, Operation, Space};
use crate::sealed::Builtin;
use crate::{Element, Shared};
use core::marker::PhantomData;

/// An element that atomics take: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`. Integers wrap.
///
/// In global memory the GPU flushes subnormal `f32` terms to zero.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomics",
    note = "those that have are `u32`, `i32`, `f32`, `u64`, `i64` and `f64`. A `ScatterView` takes any element"
)]
pub trait AtomicElement: Element + PartialOrd + Builtin {
    #[doc(hidden)]
    const IS_FLOAT: bool;
    #[doc(hidden)]
    const IS_SIGNED: bool;
    /// The wrapping sum.
    #[doc(hidden)]
    fn atomic_sum(self, other: Self) -> Self;
}

/// An [`AtomicElement`] with bitwise operations.
pub trait AtomicInteger: AtomicElement {}

macro_rules! atomic_elements {
    ($($type:ty, $is_float:literal, $is_signed:literal, $sum:path $(, $integer:ident)?;)+) => {$(
        impl AtomicElement for $type {
            const IS_FLOAT: bool = $is_float;
            const IS_SIGNED: bool = $is_signed;

            fn atomic_sum(self, other: Self) -> Self {
                $sum(self, other)
            }
        }

        $(impl $integer for $type {})?
    )+};
}

atomic_elements! {
    u32, false, false, u32::wrapping_add, AtomicInteger;
    u64, false, false, u64::wrapping_add, AtomicInteger;
    i32, false, true, i32::wrapping_add, AtomicInteger;
    i64, false, true, i64::wrapping_add, AtomicInteger;
    f32, true, true, core::ops::Add::add;
    f64, true, true, core::ops::Add::add;
}

/// [`Relaxed`], [`Acquire`], [`Release`] or [`AcqRel`].
pub trait Ordering: Copy + Builtin {
    #[doc(hidden)]
    const ACQUIRES: bool;
    #[doc(hidden)]
    const RELEASES: bool;
}

/// [`Relaxed`] or [`Acquire`].
#[diagnostic::on_unimplemented(message = "a load cannot be `{Self}`: it is `Relaxed` or `Acquire`")]
pub trait LoadOrdering: Ordering {}

/// [`Relaxed`] or [`Release`].
#[diagnostic::on_unimplemented(
    message = "a store cannot be `{Self}`: it is `Relaxed` or `Release`"
)]
pub trait StoreOrdering: Ordering {}

macro_rules! orderings {
    ($($(#[$doc:meta])* $name:ident, $acquires:literal, $releases:literal $(, $also:ident)*;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Builtin for $name {}

        impl Ordering for $name {
            const ACQUIRES: bool = $acquires;
            const RELEASES: bool = $releases;
        }

        $(impl $also for $name {})*
    )+};
}

orderings! {
    /// Orders no other memory.
    Relaxed, false, false, LoadOrdering, StoreOrdering;
    /// What follows it sees all that came before the [`Release`] whose value it reads.
    Acquire, true, false, LoadOrdering;
    /// Publishes all that came before it.
    #[doc(alias = "__threadfence")]
    Release, false, true, StoreOrdering;
    /// Both [`Acquire`] and [`Release`].
    AcqRel, true, true;
}

/// One element, already checked to lie inside its view, to use atomically. Each update returns the old value.
#[doc(alias = "atomic_ref")]
#[derive(Clone, Copy)]
pub struct AtomicRef<'a, T> {
    // Invariant: for all of `'a`, an aligned `T` that this thread may write lies at `address` in `space`.
    space: Space,
    address: u64,
    marker: PhantomData<Shared<'a, T>>,
}

impl<T: AtomicElement> AtomicRef<'_, T> {
    /// # Safety
    /// The arguments must meet the type's invariant.
    #[inline(always)]
    pub(crate) unsafe fn new(space: Space, address: u64) -> Self {
        Self { space, address, marker: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn apply<O: Ordering>(&self, operation: Operation, operands: [T; 2]) -> T {
        // SAFETY: the invariant. Only integers get the bitwise operations, `Min` and `Max`.
        unsafe {
            arch::atomic::<T, O>(operation, self.space, self.address, operands, Caller::here())
        }
    }

    /// Reads the element.
    #[inline(always)]
    #[track_caller]
    pub fn load<O: LoadOrdering>(&self, _: O) -> T {
        self.apply::<O>(Operation::Load, [T::zeroed(); 2])
    }

    /// Writes the element.
    #[inline(always)]
    #[track_caller]
    pub fn store<O: StoreOrdering>(&self, value: T, _: O) {
        self.apply::<O>(Operation::Store, [value; 2]);
    }

    /// Replaces the element.
    #[doc(alias = "atomicExch")]
    #[inline(always)]
    #[track_caller]
    pub fn swap<O: Ordering>(&self, value: T, _: O) -> T {
        self.apply::<O>(Operation::Swap, [value; 2])
    }

    /// Replaces the element with `new` if it has the bits of `current`. The old value is `Ok` if it did.
    #[doc(alias = "atomicCAS")]
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange<O: Ordering>(&self, current: T, new: T, _: O) -> Result<T, T> {
        let old = self.apply::<O>(Operation::CompareExchange, [current, new]);
        if bits(old) == bits(current) { Ok(old) } else { Err(old) }
    }

    /// Adds `value`.
    #[doc(alias = "atomicAdd")]
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add<O: Ordering>(&self, value: T, _: O) -> T {
        self.apply::<O>(Operation::Add, [value; 2])
    }

    /// Keeps the smaller. As in `f32::min`, a NaN gives way to a number. For floats it is a loop.
    #[doc(alias = "atomicMin")]
    #[inline(always)]
    #[track_caller]
    pub fn fetch_min<O: Ordering>(&self, value: T, ordering: O) -> T {
        match T::IS_FLOAT {
            true => {
                self.update(ordering, |old| if value < old || is_nan(old) { value } else { old })
            }
            false => self.apply::<O>(Operation::Min, [value; 2]),
        }
    }

    /// Keeps the larger, on the terms of [`fetch_min`](Self::fetch_min).
    #[doc(alias = "atomicMax")]
    #[inline(always)]
    #[track_caller]
    pub fn fetch_max<O: Ordering>(&self, value: T, ordering: O) -> T {
        match T::IS_FLOAT {
            true => {
                self.update(ordering, |old| if value > old || is_nan(old) { value } else { old })
            }
            false => self.apply::<O>(Operation::Max, [value; 2]),
        }
    }

    /// Replaces the element with `change` of it, by [`compare_exchange`](Self::compare_exchange) until that succeeds.
    #[inline(always)]
    #[track_caller]
    pub fn update<O: Ordering>(&self, ordering: O, change: impl Fn(T) -> T) -> T {
        let mut old = self.load(Relaxed);
        loop {
            let new = change(old);
            if !O::ACQUIRES && !O::RELEASES && bits(new) == bits(old) || arch::is_stopping() {
                return old;
            }
            match self.compare_exchange(old, new, ordering) {
                Ok(_) => return old,
                Err(found) => old = found,
            }
        }
    }

    /// Loads the element until `is_ready` of it, and returns that value.
    ///
    /// The thread that is to change it must have started: see [`Grid`](crate::Grid). If any kernel has faulted, that
    /// thread may be gone, and so this one ends too. A loop of your own around [`load`](Self::load) would hang the GPU.
    #[inline(always)]
    #[track_caller]
    pub fn wait_until<O: LoadOrdering>(&self, ordering: O, is_ready: impl Fn(T) -> bool) -> T {
        let mut tries = 0u32;
        loop {
            let value = self.load(ordering);
            if is_ready(value) || arch::is_stopping() {
                return value;
            }
            tries = tries.wrapping_add(1);
            if tries.is_multiple_of(1 << 12) {
                arch::exit_after_fault();
            }
        }
    }
}

macro_rules! bitwise {
    ($($name:ident, $operation:ident, $alias:literal, $word:literal;)+) => {
        impl<T: AtomicInteger> AtomicRef<'_, T> {$(
            #[doc = concat!("Takes the bitwise ", $word, " with `value`.")]
            #[doc(alias = $alias)]
            #[inline(always)]
            #[track_caller]
            pub fn $name<O: Ordering>(&self, value: T, _: O) -> T {
                self.apply::<O>(Operation::$operation, [value; 2])
            }
        )+}
    };
}

bitwise! {
    fetch_and, And, "atomicAnd", "and";
    fetch_or, Or, "atomicOr", "or";
    fetch_xor, Xor, "atomicXor", "exclusive or";
}

#[inline(always)]
fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

#[inline(always)]
pub(crate) fn bits<T: AtomicElement>(value: T) -> u64 {
    if const { size_of::<T>() == 4 } {
        bytemuck::cast::<T, u32>(value).into()
    } else {
        bytemuck::cast(value)
    }
}

#[inline(always)]
pub(crate) fn from_bits<T: AtomicElement>(bits: u64) -> T {
    if const { size_of::<T>() == 4 } { bytemuck::cast(bits as u32) } else { bytemuck::cast(bits) }
}
