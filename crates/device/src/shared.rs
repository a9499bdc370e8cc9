//! Shared memory: arrays that belong to one block, declared in the kernel's signature.

use crate::abi::Label;
use crate::arch::{self, Caller, Space};
use crate::atomic::{AtomicRef, Relaxed};
use crate::element::{VECTOR_BYTES, vector_alignment};
use crate::sealed::{Builtin, Sealed};
use crate::{AtomicElement, Element, Value, check};
use core::marker::PhantomData;

/// What shared memory can hold: a [`Value`], or arrays of them nested to any depth.
pub trait SharedData: Sealed + 'static {
    /// The innermost type.
    type Element: Element;
    /// The size, with any padding.
    const BYTES: usize;

    /// The size of the items at this `depth` of nested arrays, counted from the outside.
    #[doc(hidden)]
    fn item_bytes(_depth: usize) -> Option<usize> {
        None
    }
}

/// `[Item; LEN]`, or that array [`Padded`].
pub trait SharedArray: SharedData + Builtin {
    /// What the array holds.
    type Item: SharedData;
    /// How many it holds.
    const LEN: usize;
}

/// The array `R` and 16 unused bytes. Padded rows put a column's elements in different banks.
#[doc(alias = "bank_conflict")]
pub struct Padded<R>(PhantomData<R>);

impl<T: Element> SharedData for T {
    type Element = T;
    const BYTES: usize = size_of::<T>();
}

impl<X: SharedData, const N: usize> Sealed for [X; N] {}
impl<X: SharedData, const N: usize> Builtin for [X; N] {}

impl<X: SharedData, const N: usize> SharedData for [X; N] {
    type Element = X::Element;
    const BYTES: usize = X::BYTES.strict_mul(N);

    fn item_bytes(depth: usize) -> Option<usize> {
        depth.checked_sub(1).map_or(Some(X::BYTES), X::item_bytes)
    }
}

impl<X: SharedData, const N: usize> SharedArray for [X; N] {
    type Item = X;
    const LEN: usize = N;
}

impl<X: SharedData, const N: usize> Sealed for Padded<[X; N]> {}
impl<X: SharedData, const N: usize> Builtin for Padded<[X; N]> {}

impl<X: SharedData, const N: usize> SharedData for Padded<[X; N]> {
    type Element = X::Element;
    const BYTES: usize = <[X; N]>::BYTES.strict_add(VECTOR_BYTES);

    fn item_bytes(depth: usize) -> Option<usize> {
        <[X; N]>::item_bytes(depth)
    }
}

impl<X: SharedData, const N: usize> SharedArray for Padded<[X; N]> {
    type Item = X;
    const LEN: usize = N;
}

/// A place in shared memory, such as `Shared<[[f32; 32]; 32]>`. It starts with arbitrary contents.
///
/// All threads of the block reach it, so it is read and written by value, like a `&Cell`.
#[doc(alias("__shared__", "smem"))]
pub struct Shared<'a, X> {
    // Invariants, for all of `'a`:
    // 1. The `X::BYTES` bytes from `address` are this block's shared memory.
    // 2. Each power of two up to 16 that divides `X::BYTES` divides `address`.
    address: u32,
    label: Label,
    marker: PhantomData<(&'a (), *mut X)>,
}

impl<X> Clone for Shared<'_, X> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<X> Copy for Shared<'_, X> {}

impl<X> Shared<'_, X> {
    /// # Safety
    /// `address` must meet the type's invariants.
    #[inline(always)]
    pub(crate) unsafe fn from_address(address: u32, label: Label) -> Self {
        Self { address, label, marker: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn label(&self) -> Label {
        self.label
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> u32 {
        self.address
    }
}

/// The address of item `index`, which has been checked.
#[inline(always)]
pub(crate) fn offset(address: u32, index: usize, stride: usize) -> u32 {
    address.wrapping_add((index as u32).wrapping_mul(stride as u32))
}

impl<'a, R: SharedArray> Shared<'a, R> {
    /// Item `index` of the array. Faults past its length.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: usize) -> Shared<'a, R::Item> {
        check::index(index, R::LEN, self.label);
        // SAFETY: the item lies within the array. A power of two up to 16 that divides its size
        // divides its offset and the array's size, padded or not, and so the array's address.
        unsafe { Shared::from_address(offset(self.address, index, R::Item::BYTES), self.label) }
    }
}

impl<T: Element, R: SharedArray<Item = T>> Shared<'_, R> {
    #[inline(always)]
    #[track_caller]
    fn vector_address<const N: usize>(&self, index: usize) -> u64 {
        const {
            let aligned = R::BYTES.is_multiple_of(vector_alignment::<T, N>());
            assert!(aligned, "vector access needs a row whose size is a multiple of the vector's");
        }
        check::vector::<N>(index, R::LEN, self.label);
        offset(self.address, index, size_of::<T>()).into()
    }

    /// The `N` elements from `index` on, read up to 16 bytes at a time.
    ///
    /// `N` is a power of two. Faults unless `index` is a multiple of `N` and all lie inside.
    #[inline(always)]
    #[track_caller]
    pub fn get_vector<const N: usize>(&self, index: usize) -> [T; N] {
        // SAFETY: all `N` are inside the row. It is aligned by invariant 2, and so is their offset.
        unsafe { arch::load(Space::Shared, self.vector_address::<N>(index)) }
    }

    /// Writes the `N` elements from `index` on, on the terms of [`get_vector`](Self::get_vector).
    #[inline(always)]
    #[track_caller]
    pub fn set_vector<const N: usize>(&self, index: usize, values: [T; N]) {
        // SAFETY: as in `get_vector`.
        unsafe { arch::store(Space::Shared, self.vector_address::<N>(index), values) }
    }
}

impl<T: Value> Shared<'_, T> {
    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        // SAFETY: the invariants.
        unsafe { T::load_shared(self.address, Caller::here()) }
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        // SAFETY: the invariants.
        unsafe { value.store_shared(self.address, Caller::here()) }
    }
}

impl<'a, T: AtomicElement> Shared<'a, T> {
    /// The element, to use [atomically](crate::atomic).
    #[inline(always)]
    pub fn atomic(&self) -> AtomicRef<'a, T> {
        // SAFETY: by the invariants, the element is in shared memory and aligned to its size.
        unsafe { AtomicRef::new(Space::Shared, self.address.into()) }
    }

    /// Short for `atomic().fetch_add(value, Relaxed)`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(&self, value: T) -> T {
        self.atomic().fetch_add(value, Relaxed)
    }
}
