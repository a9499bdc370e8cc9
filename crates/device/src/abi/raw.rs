//! Arguments as plain numbers, with their encoding beside their decoding.

use super::Frame;
use crate::element::VECTOR_BYTES;
use crate::index::Axes;
use crate::sealed::Sealed;
use crate::{ByValue, Element};
use bytemuck::Pod;

/// The arguments of a launch, as the host gathers them.
pub struct Words {
    words: [u64; Self::CAPACITY],
    len: usize,
}

impl Default for Words {
    fn default() -> Self {
        Self { words: [0; Self::CAPACITY], len: 0 }
    }
}

impl Words {
    /// CUDA passes at most 4 KiB of arguments.
    pub(super) const CAPACITY: usize = 512;

    pub fn push(&mut self, word: usize) {
        self.words[self.len] = word as u64;
        self.len += 1;
    }

    fn push_all(&mut self, values: impl AsRef<[usize]>) {
        values.as_ref().iter().for_each(|&value| self.push(value));
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        let free = bytemuck::cast_slice_mut(&mut self.words[self.len..]);
        free[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len().div_ceil(8);
    }

    pub fn as_slice(&self) -> &[u64] {
        &self.words[..self.len]
    }
}

/// A parameter that is passed by value.
pub trait Scalar: Sealed + Sized {
    const TYPE: &'static str;

    fn encode(self, words: &mut Words);
    fn decode(frame: &mut Frame) -> Self;
}

impl<T: Element> Scalar for T {
    const TYPE: &'static str = T::NAME;

    fn encode(self, words: &mut Words) {
        words.push_bytes(bytemuck::bytes_of(&self));
    }

    #[inline(always)]
    fn decode(frame: &mut Frame) -> Self {
        frame.plain()
    }
}

impl<P> Sealed for ByValue<P> {}

// The signature holds only the size of `P`, which is enough for safety: any bits are a valid `P`.
impl<P: Pod> Scalar for ByValue<P> {
    const TYPE: &'static str = "bytes";

    fn encode(self, words: &mut Words) {
        words.push_bytes(bytemuck::bytes_of(&self.0));
    }

    #[inline(always)]
    fn decode(frame: &mut Frame) -> Self {
        Self(frame.plain())
    }
}

impl Sealed for usize {}

impl Scalar for usize {
    const TYPE: &'static str = "usize";

    fn encode(self, words: &mut Words) {
        words.push(self);
    }

    #[inline(always)]
    fn decode(frame: &mut Frame) -> Self {
        frame.word()
    }
}

impl Sealed for bool {}

impl Scalar for bool {
    const TYPE: &'static str = "bool";

    fn encode(self, words: &mut Words) {
        words.push(self.into());
    }

    #[inline(always)]
    fn decode(frame: &mut Frame) -> Self {
        frame.word() != 0
    }
}

/// A view with no promise attached.
#[derive(Clone, Copy)]
pub struct RawView<A: Axes> {
    /// Of the element at index 0.
    pub address: u64,
    pub shape: A::Array,
    /// In bytes. Negative strides wrap.
    pub strides: A::Array,
}

impl<A: Axes> RawView<A> {
    pub(super) const WORDS: usize = 1 + 2 * A::RANK;

    pub fn encode(&self, words: &mut Words) {
        words.push(self.address as usize);
        words.push_all(self.shape);
        words.push_all(self.strides);
    }

    #[inline(always)]
    pub(super) fn decode(frame: &mut Frame) -> Self {
        Self {
            address: frame.word() as u64,
            shape: frame.array::<A>(),
            strides: frame.array::<A>(),
        }
    }

    /// The address of `index`, which is not checked.
    #[inline(always)]
    pub(crate) fn address_of(&self, index: A::Array) -> u64 {
        let step = |axis: usize| index.as_ref()[axis].wrapping_mul(self.strides.as_ref()[axis]);
        (0..A::RANK).fold(self.address, |address, axis| address.wrapping_add(step(axis) as u64))
    }

    /// The same elements, with the last stride `element` bytes, and the address, the other strides
    /// and a row's size multiples of 16. `None` if they do not lie so.
    #[inline(always)]
    pub fn aligned(mut self, element: usize) -> Option<Self> {
        let (shape, strides, last) = (self.shape.as_ref(), self.strides.as_mut(), A::RANK - 1);
        let mut bits = self.address as usize | shape[last].wrapping_mul(element);
        for axis in 0..last {
            // The stride of an axis with one position is arbitrary.
            strides[axis] = if shape[axis] > 1 { strides[axis] } else { 0 };
            bits |= strides[axis];
        }
        let contiguous = shape[last] <= 1 || strides[last] == element;
        strides[last] = element;
        (contiguous && bits.is_multiple_of(VECTOR_BYTES)).then_some(self)
    }
}

/// The shared memory that an array of `bytes` takes, so that the next starts on 16 bytes.
///
/// It saturates, so a size that no GPU has stays one.
#[inline(always)]
pub const fn shared_footprint(bytes: usize) -> usize {
    bytes.saturating_add(VECTOR_BYTES - 1) / VECTOR_BYTES * VECTOR_BYTES
}
