//! Transfers between host and device.
//!
//! One from ordinary memory goes a piece at a time through two buffers of pinned memory, so that the host
//! fills or drains one while the GPU's copy engine has the other.

use super::{Event, PinnedMemory, Stream, check};
use crate::Result;
use crate::backend::{Direction, HostMemory, Mark, PIECE_BYTES, Rows, Scratch, lock};
use cust::sys::{self, CUmemorytype};
use std::ptr::{NonNull, null_mut};

/// The sizes of a slot. A small transfer would not repay the time that the larger takes to allocate.
const SLOT_BYTES: [usize; 2] = [1 << 20, PIECE_BYTES];

/// Pinned memory for one piece, and the end of the last copy that used it.
pub(super) struct Slot {
    memory: PinnedMemory,
    idle: Event,
}

impl Slot {
    fn new(stream: &Stream, bytes: usize) -> Option<Self> {
        let memory = PinnedMemory::new(&stream.context, bytes).ok()?;
        Some(Self { memory, idle: Event::new(&stream.context, false).ok()? })
    }

    /// The memory for `rows`, once the GPU has done with it.
    fn wait(&mut self, rows: Rows) -> Result<&mut [u8]> {
        self.idle.wait()?;
        assert!(rows.bytes() <= self.memory.len());
        // SAFETY: the memory is this slot's alone, and no copy uses it now.
        Ok(unsafe { NonNull::slice_from_raw_parts(self.memory.start(), rows.bytes()).as_mut() })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.idle.wait();
    }
}

impl Stream {
    /// As [`Backend::upload`](crate::backend::Backend::upload), to the allocation at `base`.
    pub(crate) unsafe fn upload(
        &self,
        base: u64,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        let Some(mut slots) = self.borrow_slots(pieces) else {
            let mut scratch = Scratch::default();
            return pieces.iter().enumerate().try_for_each(|(number, &rows)| {
                let memory = scratch.for_piece(rows);
                fill(number, memory);
                // SAFETY: the caller's promise, and the sync ends the copy while `memory` is borrowed.
                unsafe {
                    self.start(Direction::Upload, base, rows, NonNull::from(&mut *memory).cast())
                }
                .and(self.sync())
            });
        };
        for (number, &rows) in pieces.iter().enumerate() {
            fill(number, slots[number % 2].wait(rows)?);
            // SAFETY: the caller's promise.
            unsafe { self.start_pinned(Direction::Upload, base, rows, &mut slots[number % 2]) }?;
        }
        *lock(&self.slots) = Some(slots);
        self.sync()
    }

    /// As [`Backend::download`](crate::backend::Backend::download), from the allocation at `base`.
    pub(crate) unsafe fn download(
        &self,
        base: u64,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        let Some(mut slots) = self.borrow_slots(pieces) else {
            let mut scratch = Scratch::default();
            return pieces.iter().enumerate().try_for_each(|(number, &rows)| {
                let memory = scratch.for_piece(rows);
                // SAFETY: the caller's promise, and the sync ends the copy while `memory` is borrowed.
                unsafe {
                    self.start(Direction::Download, base, rows, NonNull::from(&mut *memory).cast())
                }
                .and(self.sync())?;
                drain(number, memory);
                Ok(())
            });
        };
        for next in 0..=pieces.len() {
            if let Some(&rows) = pieces.get(next) {
                // SAFETY: the caller's promise.
                unsafe {
                    self.start_pinned(Direction::Download, base, rows, &mut slots[next % 2])
                }?;
            }
            if let Some(number) = next.checked_sub(1) {
                drain(number, slots[number % 2].wait(pieces[number])?);
            }
        }
        *lock(&self.slots) = Some(slots);
        Ok(())
    }

    /// Pinned memory, if the system has some to give.
    ///
    /// It is taken out, not locked, since filling a piece may run another of the caller's tasks.
    fn borrow_slots(&self, pieces: &[Rows]) -> Option<[Slot; 2]> {
        let largest = pieces.iter().map(Rows::bytes).max().unwrap_or(0);
        let bytes = SLOT_BYTES[usize::from(largest > SLOT_BYTES[0])];
        let kept = lock(&self.slots).take().filter(|[slot, _]| slot.memory.len() >= bytes);
        kept.or_else(|| Some([Slot::new(self, bytes)?, Slot::new(self, bytes)?]))
    }

    /// # Safety
    /// `rows` from `base` must be live device memory.
    unsafe fn start_pinned(
        &self,
        direction: Direction,
        base: u64,
        rows: Rows,
        slot: &mut Slot,
    ) -> Result<()> {
        assert!(rows.bytes() <= slot.memory.len());
        // SAFETY: the caller's promise. A slot's memory is neither lent nor freed before its event.
        unsafe { self.start(direction, base, rows, slot.memory.start()) }?;
        self.record(&slot.idle).inspect_err(|_| _ = self.sync())
    }

    /// Queues a copy between `rows` and `host`, where they lie without gaps.
    ///
    /// # Safety
    /// `rows` from `base` must be live device memory, and as many bytes at `host` must be left alone
    /// until the copy ends.
    pub(crate) unsafe fn start(
        &self,
        direction: Direction,
        base: u64,
        rows: Rows,
        host: NonNull<u8>,
    ) -> Result<()> {
        let _entered = self.context.enter()?;
        let (stream, address, host) = (self.handle(), base + rows.offset as u64, host.as_ptr());
        let [on_host, on_device] = [
            (CUmemorytype::CU_MEMORYTYPE_HOST, rows.width),
            (CUmemorytype::CU_MEMORYTYPE_DEVICE, rows.pitch),
        ];
        let (action, from, to) = match direction {
            Direction::Upload => ("upload", on_host, on_device),
            Direction::Download => ("download", on_device, on_host),
        };
        // Each side's memory type says which of its addresses is used.
        let pitched = sys::CUDA_MEMCPY2D {
            srcMemoryType: from.0,
            srcPitch: from.1,
            srcHost: host.cast(),
            srcDevice: address,
            srcArray: null_mut(),
            srcXInBytes: 0,
            srcY: 0,
            dstMemoryType: to.0,
            dstPitch: to.1,
            dstHost: host.cast(),
            dstDevice: address,
            dstArray: null_mut(),
            dstXInBytes: 0,
            dstY: 0,
            WidthInBytes: rows.width,
            Height: rows.count,
        };
        // SAFETY: the caller's promise.
        check(action, unsafe {
            match (rows.count, direction) {
                (1, Direction::Upload) => {
                    sys::cuMemcpyHtoDAsync_v2(address, host.cast(), rows.width, stream)
                }
                (1, Direction::Download) => {
                    sys::cuMemcpyDtoHAsync_v2(host.cast(), address, rows.width, stream)
                }
                _ => sys::cuMemcpy2DAsync_v2(&pitched, stream),
            }
        })
    }
}
