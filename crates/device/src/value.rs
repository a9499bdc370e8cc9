//! What threads can hand to one another.

use crate::arch::{self, Caller};
use crate::sealed::Sealed;
use crate::{Element, SharedData, unroll};

/// What a shuffle, a reduction or a place in shared memory can hold: an [`Element`], `usize`, `bool`, or an array of up
/// to 32 or a tuple of up to four of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass between threads",
    note = "what can is an `Element`, `usize`, `bool`, or a tuple or array of those"
)]
pub trait Value: Copy + SharedData {
    /// The number of 32-bit words in it.
    #[doc(hidden)]
    const WORDS: usize;

    #[doc(hidden)]
    fn of_zeros() -> Self;

    /// It with `change` of each word, in order.
    #[doc(hidden)]
    fn map_words(self, change: &mut impl FnMut(u32) -> u32) -> Self;

    /// # Safety
    /// `address` must meet the invariants of a `Shared<Self>`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn load_shared(mut address: u32, at: Caller) -> Self {
        Self::of_zeros().map_words(&mut |_| {
            // SAFETY: a type that keeps this method has the bytes of its words, and so is aligned to them.
            let word = unsafe { arch::load_shared(address, at) };
            address = address.wrapping_add(4);
            word
        })
    }

    /// # Safety
    /// As for `load_shared`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store_shared(self, mut address: u32, at: Caller) {
        self.map_words(&mut |word| {
            // SAFETY: as in `load_shared`.
            unsafe { arch::store_shared(address, word, at) };
            address = address.wrapping_add(4);
            word
        });
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Value for T {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    #[inline(always)]
    fn of_zeros() -> Self {
        T::zeroed()
    }

    #[inline(always)]
    fn map_words(mut self, change: &mut impl FnMut(u32) -> u32) -> Self {
        let bytes = bytemuck::bytes_of_mut(&mut self);
        for start in (0..size_of::<T>()).step_by(4) {
            let (mut word, len) = ([0; 4], (size_of::<T>() - start).min(4));
            word[..len].copy_from_slice(&bytes[start..start + len]);
            word = change(u32::from_ne_bytes(word)).to_ne_bytes();
            bytes[start..start + len].copy_from_slice(&word[..len]);
        }
        self
    }

    #[inline(always)]
    unsafe fn load_shared(address: u32, at: Caller) -> Self {
        // SAFETY: the caller's promise.
        unsafe { arch::load_shared(address, at) }
    }

    #[inline(always)]
    unsafe fn store_shared(self, address: u32, at: Caller) {
        // SAFETY: the caller's promise.
        unsafe { arch::store_shared(address, self, at) }
    }
}

impl<X: Value, const N: usize> Value for [X; N] {
    const WORDS: usize = N * X::WORDS;

    #[inline(always)]
    fn of_zeros() -> Self {
        [X::of_zeros(); N]
    }

    #[inline(always)]
    fn map_words(mut self, change: &mut impl FnMut(u32) -> u32) -> Self {
        unroll!(i in 0..N => self[i] = self[i].map_words(change));
        self
    }

    #[inline(always)]
    unsafe fn load_shared(address: u32, at: Caller) -> Self {
        let mut items = Self::of_zeros();
        // SAFETY: as in `Shared::at`.
        unroll!(i in 0..N => items[i] = unsafe { X::load_shared(address.wrapping_add((i * X::BYTES) as u32), at) });
        items
    }

    #[inline(always)]
    unsafe fn store_shared(self, address: u32, at: Caller) {
        // SAFETY: as in `Shared::at`.
        unroll!(i in 0..N => unsafe { self[i].store_shared(address.wrapping_add((i * X::BYTES) as u32), at) });
    }
}

/// Implements the traits for a type that lies in shared memory as its words.
macro_rules! in_words {
    (<$($part:ident),*> $type:ty, $words:expr, $zeros:expr, |$value:ident, $change:ident| $mapped:expr) => {
        impl<$($part: Value),*> SharedData for $type {
            type Element = u32;
            const BYTES: usize = 4 * <Self as Value>::WORDS;
        }

        impl<$($part: Value),*> Value for $type {
            const WORDS: usize = $words;

            #[inline(always)]
            fn of_zeros() -> Self {
                $zeros
            }

            #[inline(always)]
            fn map_words(self, $change: &mut impl FnMut(u32) -> u32) -> Self {
                let $value = self;
                $mapped
            }
        }
    };
}

in_words!(<> usize, 2, 0, |value, change| (value as u64).map_words(change) as usize);
in_words!(<> bool, 1, false, |value, change| change(value.into()) != 0);

macro_rules! tuple {
    ($($part:ident $i:tt),+) => {
        impl<$($part),+> Sealed for ($($part,)+) {}

        in_words!(<$($part),+> ($($part,)+), 0 $(+ $part::WORDS)+, ($($part::of_zeros(),)+), |value, change| {
            ($(value.$i.map_words(change),)+)
        });
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
