//! Simulated memory. Every access is a relaxed atomic, so a race is not undefined behaviour.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// What fresh shared memory holds: a NaN as `f32` and as `f64`, so that relying on it shows.
const POISON: u32 = 0xfff8_dead;

/// A byte in one of a launch's memories: the memory's number above bit 48, the offset below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address(pub u64);

impl Address {
    const OFFSET_BITS: u32 = 48;

    /// Byte `offset` of the running block's shared memory.
    pub fn shared(offset: u32) -> Self {
        Self(offset.into())
    }

    /// Byte `offset` of `Launch::memories[slot]`.
    pub fn global(slot: usize, offset: usize) -> Self {
        Self(((slot as u64 + 1) << Self::OFFSET_BITS) + offset as u64)
    }

    /// The index into `Launch::memories`, or `None` for shared memory.
    pub fn slot(self) -> Option<usize> {
        ((self.0 >> Self::OFFSET_BITS) as usize).checked_sub(1)
    }

    /// The byte within that memory.
    pub fn offset(self) -> usize {
        (self.0 & ((1 << Self::OFFSET_BITS) - 1)) as usize
    }

    /// This byte, or that at `offset` in the same memory if it is later.
    pub(crate) fn at_least(self, offset: usize) -> Self {
        Self(self.0 + offset.saturating_sub(self.offset()) as u64)
    }
}

/// One allocation.
pub struct Memory {
    words: Box<[AtomicU32]>,
    bytes: usize,
    /// Log2 of the size of the smallest element.
    element_shift: u32,
    /// A flag for each element, with checking on.
    written: Option<Box<[AtomicBool]>>,
}

impl Memory {
    /// Unwritten memory for elements of `element` bytes, or `None` when the host has too little. An element whose size
    /// is no power of two counts as several.
    pub fn new(bytes: usize, element: usize, checked: bool) -> Option<Self> {
        let element = 1usize << element.trailing_zeros();
        let words = bytemuck::try_zeroed_slice_box(bytes.div_ceil(4)).ok()?;
        let flags = || bytemuck::try_zeroed_slice_box(bytes.div_ceil(element)).ok();
        let written = if checked { Some(flags()?) } else { None };
        Some(Self { words, bytes, element_shift: element.ilog2(), written })
    }

    /// Makes the contents arbitrary and unwritten.
    pub(crate) fn poison(&self) {
        self.words.iter().for_each(|word| word.store(POISON, Relaxed));
        self.written.iter().flatten().for_each(|flag| flag.store(false, Relaxed));
    }

    /// Sets every byte to zero.
    pub fn clear(&self) {
        self.words.iter().for_each(|word| word.store(0, Relaxed));
        self.mark_written(0, self.bytes);
    }

    /// Whether a GPU would allow an access of `len` bytes at `offset`.
    pub(crate) fn allows(&self, offset: usize, len: usize) -> bool {
        offset + len <= self.bytes && offset & (len - 1) == 0
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The size of what counts as an element.
    pub fn element_bytes(&self) -> usize {
        1 << self.element_shift
    }

    /// The numbers of the elements that `len` bytes from `offset` touch.
    pub(crate) fn elements(&self, offset: usize, len: usize) -> Range<usize> {
        offset >> self.element_shift..(offset + len).div_ceil(1 << self.element_shift)
    }

    /// The number of the first unwritten element in `len` bytes from `offset`.
    pub fn first_unwritten(&self, offset: usize, len: usize) -> Option<usize> {
        let written = self.written.as_ref()?;
        self.elements(offset, len).find(|&element| !written[element].load(Relaxed))
    }

    fn mark_written(&self, offset: usize, len: usize) {
        if let Some(written) = &self.written {
            written[self.elements(offset, len)].iter().for_each(|flag| flag.store(true, Relaxed));
        }
    }

    /// Copies out the bytes from `offset` on.
    #[inline]
    pub fn read(&self, offset: usize, out: &mut [u8]) {
        let whole = if offset.is_multiple_of(4) { out.len() / 4 * 4 } else { 0 };
        let (words, rest) = out.split_at_mut(whole);
        for (bytes, word) in words.as_chunks_mut().0.iter_mut().zip(&self.words[offset / 4..]) {
            *bytes = word.load(Relaxed).to_le_bytes();
        }
        for (byte, at) in rest.iter_mut().zip(offset + whole..) {
            *byte = self.words[at / 4].load(Relaxed).to_le_bytes()[at % 4];
        }
    }

    /// Copies in `data` from `offset` on.
    #[inline]
    pub fn write(&self, offset: usize, data: &[u8]) {
        let whole = if offset.is_multiple_of(4) { data.len() / 4 * 4 } else { 0 };
        let (words, rest) = data.split_at(whole);
        for (bytes, word) in words.as_chunks().0.iter().zip(&self.words[offset / 4..]) {
            word.store(u32::from_le_bytes(*bytes), Relaxed);
        }
        for (&byte, at) in rest.iter().zip(offset + whole..) {
            let shift = at % 4 * 8;
            let change = |word| word & !(0xff << shift) | u32::from(byte) << shift;
            self.words[at / 4].update(Relaxed, Relaxed, change);
        }
        self.mark_written(offset, data.len());
    }
}
