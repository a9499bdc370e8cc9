//! Turns a launch's words into a kernel's parameters.

use super::spec::{hash, hash_bytes};
use super::{Holds, Label, Part, RawView, Scalar, Sharing, Spec, Takes, shared_footprint, tiling};
use crate::element::unit;
use crate::index::{Axes, TileShape};
use crate::sealed::{Builtin, Sealed};
use crate::{
    Access, Alignment, Atomic, AtomicElement, Element, Grid, ReadOnly, Readable, Scattered, Shared,
    SharedData, SharedSlice, TileBase, ViewBase, arch,
};
use bytemuck::Pod;

/// The arguments that one thread has yet to take. Its lifetime bounds the parameters', so that no
/// view outlives the launch.
pub struct Frame<'a> {
    pub(super) words: &'a [u64],
    pub(super) next_word: usize,
    /// Arrays of fixed size come first, so that their addresses are constants.
    next_fixed: u32,
    next_slice: u32,
    /// That of the parameter being taken.
    label: Label,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// This thread must be one of a launch that the host has checked for the kernel that `spec`
    /// describes, with `words` as its arguments.
    #[inline(always)]
    pub unsafe fn new(words: &'a [u64], spec: Spec) -> Self {
        // SAFETY: the host launches blocks of `spec.threads` threads in one dimension.
        unsafe { arch::assume_block_size(spec.threads) };
        let base = arch::shared_base();
        Self {
            words,
            next_word: 0,
            next_fixed: base,
            next_slice: base + spec.shared_bytes as u32,
            label: Label::NONE,
        }
    }

    /// The frame, to take the parameter of this `number` from.
    #[inline(always)]
    pub fn at(&mut self, number: u8) -> &mut Self {
        self.label = Label::parameter(number);
        self
    }

    #[inline(always)]
    pub(super) fn word(&mut self) -> usize {
        self.next_word += 1;
        self.words[self.next_word - 1] as usize
    }

    #[inline(always)]
    pub(super) fn plain<P: Pod>(&mut self) -> P {
        let bytes = bytemuck::cast_slice(&self.words[self.next_word..]);
        self.next_word += size_of::<P>().div_ceil(8);
        bytemuck::pod_read_unaligned(&bytes[..size_of::<P>()])
    }

    #[inline(always)]
    pub(super) fn array<A: Axes>(&mut self) -> A::Array {
        let mut array = A::Array::default();
        for axis in 0..A::RANK {
            array.as_mut()[axis] = self.word();
        }
        array
    }

    /// The address of the next shared array of fixed size.
    #[inline(always)]
    pub(super) fn fixed(&mut self, bytes: usize) -> u32 {
        let address = self.next_fixed;
        self.next_fixed += shared_footprint(bytes) as u32;
        address
    }
}

/// A parameter for which the host passes an argument.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    note = "a kernel takes numbers, `ByValue`, `View`, `TileView`, `TileMut`, `AtomicView`, `ScatterView`, `Grid`, `Shared` and `SharedSlice`",
    note = "write to a `TileMut` or `ScatterView`, not a `ViewMut`; an `AtomicView` holds numbers of 32 or 64 bits; and `Shared` must go by that name"
)]
pub trait Param<'a>: Sealed {
    const WORDS: usize;
    const SIGNATURE: u64;
    const TILED: bool = false;
    const HOPPER: bool = false;
    const SHARED_ELEMENT: usize = usize::MAX;
    const HOLDS: Holds = Holds::Nothing;
    const TAKES: Takes;

    /// # Safety
    /// The next parameter of the frame's kernel must have this type.
    unsafe fn take(frame: &mut Frame<'a>) -> Self;
}

pub(super) const fn signature<T: Element>(kind: &str, values: &[usize]) -> u64 {
    let named = hash_bytes(hash_bytes(1, kind.as_bytes()), T::NAME.as_bytes());
    hash(hash(named, &[size_of::<T>()]), values)
}

pub(super) const fn holds<T, A: Axes>(sharing: Sharing) -> Holds {
    Holds::View { axes: A::NAMES, element: size_of::<T>(), is_optional: false, sharing }
}

pub(super) const fn takes<T: Element>(part: Part, is_aligned: bool, writes: bool) -> Takes {
    Takes::Array { name: T::NAME, part, is_aligned, writes }
}

/// `#[kernel]` calls it for each view, so that the first error about a wrong element type is in plain words.
pub const fn require_element<T: Element>() {}

impl<'a, T: Scalar> Param<'a> for T {
    const WORDS: usize = size_of::<T>().div_ceil(8);
    const SIGNATURE: u64 = hash(hash_bytes(1, T::TYPE.as_bytes()), &[size_of::<T>()]);
    const TAKES: Takes = Takes::Value { name: T::TYPE, bytes: size_of::<T>() };

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        T::decode(frame)
    }
}

impl Sealed for Grid {}

impl<'a> Param<'a> for Grid {
    // The word is unused. It keeps the entry's one parameter from being empty.
    const WORDS: usize = 1;
    const SIGNATURE: u64 = hash_bytes(1, b"grid");
    const TAKES: Takes = Takes::Blocks;
    const TILED: bool = true;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        frame.word();
        Self
    }
}

/// An access with which every block can have a whole array of `T`.
pub trait Whole<T>: Access {
    const SHARING: Sharing;
}

impl<T> Whole<T> for ReadOnly {
    const SHARING: Sharing = Sharing::Apart;
}

impl<T: AtomicElement> Whole<T> for Atomic {
    const SHARING: Sharing = Sharing::Atomic;
}

impl<T> Whole<T> for Scattered {
    const SHARING: Sharing = Sharing::Scattered;
}

impl<T, A: Axes, M, L> Sealed for ViewBase<'_, T, A, M, L> {}

#[diagnostic::do_not_recommend]
impl<'a, T: Element, A: Axes, M: Whole<T>, L: Alignment> Param<'a> for ViewBase<'a, T, A, M, L> {
    const WORDS: usize = RawView::<A>::WORDS;
    const SIGNATURE: u64 =
        signature::<T>("view", &[A::RANK, M::SHARING as usize, L::ALIGNED as usize]);
    const HOLDS: Holds = holds::<T, A>(M::SHARING);
    const TAKES: Takes = takes::<T>(Part::Whole, L::ALIGNED, M::WRITES);

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        // SAFETY: the host made these words from a layout that fits its buffer, which it borrowed as `M` requires,
        // and checked the alignment that `L` claims.
        unsafe { Self::from_raw(RawView::decode(frame), frame.label) }
    }
}

impl<T, A: Axes, M, L> Sealed for Option<ViewBase<'_, T, A, M, L>> {}

impl<'a, T: Element, A: Axes, M: Whole<T>, L: Alignment> Param<'a>
    for Option<ViewBase<'a, T, A, M, L>>
{
    const WORDS: usize = 1 + ViewBase::<T, A, M, L>::WORDS;
    const SIGNATURE: u64 = hash_bytes(ViewBase::<T, A, M, L>::SIGNATURE, b"option");
    const HOLDS: Holds = ViewBase::<T, A, M, L>::HOLDS.optional();
    const TAKES: Takes = ViewBase::<T, A, M, L>::TAKES;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        let present = frame.word() != 0;
        // SAFETY: a view follows either way, an empty one for `None`.
        present.then_some(unsafe { Param::take(frame) })
    }
}

impl<T, A: Axes, M, S, L> Sealed for TileBase<'_, T, A, M, S, L> {}

impl<'a, T: Element, A: Axes, M: Readable, S: TileShape<A>, L: Alignment> Param<'a>
    for TileBase<'a, T, A, M, S, L>
{
    const WORDS: usize = RawView::<A>::WORDS + tiling::words::<A>();
    const SIGNATURE: u64 = hash(
        signature::<T>("tile", &[A::RANK, M::WRITES as usize, L::ALIGNED as usize]),
        if let Some(extents) = S::EXTENTS { extents } else { &[] },
    );
    const TILED: bool = true;
    const HOLDS: Holds = holds::<T, A>(Sharing::Apart);
    const TAKES: Takes = takes::<T>(Part::Tile(S::EXTENTS), L::ALIGNED, M::WRITES);

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        let mut raw = RawView::<A>::decode(frame);
        let origin = tiling::take_tile(frame, &mut raw, S::EXTENTS, arch::block_index());
        // SAFETY: the host launched one block for each tile of this tiling, so the tile lies within
        // a view that it borrowed as `M` requires. If `L` is aligned, it checked that each tile is.
        Self::new(unsafe { ViewBase::from_raw(raw, frame.label) }, origin)
    }
}

impl<T, A: Axes, M, S, L> Sealed for Option<TileBase<'_, T, A, M, S, L>> {}

impl<'a, T: Element, A: Axes, M: Readable, S: TileShape<A>, L: Alignment> Param<'a>
    for Option<TileBase<'a, T, A, M, S, L>>
{
    const WORDS: usize = 1 + TileBase::<T, A, M, S, L>::WORDS;
    const SIGNATURE: u64 = hash_bytes(TileBase::<T, A, M, S, L>::SIGNATURE, b"option");
    const TILED: bool = true;
    const HOLDS: Holds = TileBase::<T, A, M, S, L>::HOLDS.optional();
    const TAKES: Takes = TileBase::<T, A, M, S, L>::TAKES;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        if frame.word() == 0 {
            frame.next_word += Self::WORDS - 1;
            return None;
        }
        // SAFETY: the host has bound a tile.
        Some(unsafe { Param::take(frame) })
    }
}

impl<X> Sealed for SharedSlice<'_, X> {}

impl<'a, X: SharedData> Param<'a> for SharedSlice<'a, X> {
    const WORDS: usize = 1;
    const SIGNATURE: u64 = signature::<X::Element>("shared", &[X::BYTES]);
    const SHARED_ELEMENT: usize = unit::<X::Element>();
    const HOLDS: Holds = Holds::SharedSlice { item: X::BYTES, depths: X::item_bytes };
    const TAKES: Takes = Takes::Length;

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        let (address, len) = (frame.next_slice, frame.word());
        frame.next_slice += shared_footprint(len * X::BYTES) as u32;
        // SAFETY: the host added the same footprints to the launch's shared memory.
        unsafe { Self::from_address(address, len, frame.label) }
    }
}

/// A parameter that needs no argument: a shared array of fixed size.
pub trait FixedShared<'a>: Builtin {
    const BYTES: usize;
    const ELEMENT: usize;
    /// Whether it must start the block's shared memory.
    const FIRST: bool = false;
    const HOLDS: Holds = Holds::Shared { bytes: Self::BYTES, depths: |_| None };

    /// # Safety
    /// The next such parameter of the frame's kernel must have this type.
    unsafe fn take(frame: &mut Frame<'a>) -> Self;
}

impl<X> Builtin for Shared<'_, X> {}

impl<'a, X: SharedData> FixedShared<'a> for Shared<'a, X> {
    const BYTES: usize = X::BYTES;
    const ELEMENT: usize = unit::<X::Element>();
    const HOLDS: Holds = Holds::Shared { bytes: X::BYTES, depths: X::item_bytes };

    #[inline(always)]
    unsafe fn take(frame: &mut Frame<'a>) -> Self {
        // SAFETY: `Spec::shared` added the same footprints to the launch's shared memory.
        unsafe { Self::from_address(frame.fixed(X::BYTES), frame.label) }
    }
}
