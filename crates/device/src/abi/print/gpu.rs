//! Writes records to the device's log, and to its fault record.

use super::Writer;
use crate::abi::{FaultCode, FaultRecord, LOG_BYTES, MESSAGE_BYTES};
use crate::arch::{self, Space};
use crate::atomic::{AtomicRef, Relaxed};
use core::intrinsics::const_eval_select;
use core::mem::offset_of;
use core::panic::Location;

/// Counts bytes, and writes those that fit.
pub(super) struct Place {
    // Invariant: `room` bytes from `address` are global memory that is this thread's to write.
    address: u64,
    room: usize,
    len: usize,
}

impl Place {
    #[inline(always)]
    pub(super) fn push(&mut self, byte: u8) {
        if self.len < self.room {
            // SAFETY: the invariant.
            unsafe { arch::store(Space::Global, self.address + self.len as u64, byte) };
        }
        self.len = self.len.saturating_add(1);
    }
}

/// The bytes of the record that `write` makes, of which as many as there is `room` for go to `address`.
///
/// # Safety
/// The two must meet the invariant of a `Place`.
#[inline(always)]
unsafe fn write_to(address: u64, room: usize, write: impl Fn(&mut Writer)) -> usize {
    let mut out = Writer { place: Place { address, room, len: 0 } };
    write(&mut out);
    out.place.len
}

/// Adds a record to the log, if it fits, after a word with its length and whether it goes to standard error.
#[inline(always)]
pub fn print_with(is_error: bool, write: impl Fn(&mut Writer) + Copy) {
    let record = arch::fault_record();
    // SAFETY: no room is written to. The record is followed by the log, of which the atomic gives this thread a part
    // that starts on 8 bytes.
    unsafe {
        let len = write_to(0, 0, write).min(LOG_BYTES);
        let needed = 8 + len.next_multiple_of(8) as u64;
        let start = AtomicRef::new(Space::Global, record + offset_of!(FaultRecord, printed) as u64)
            .fetch_add(needed, Relaxed);
        if start.saturating_add(needed) <= LOG_BYTES as u64 {
            let start = record + FaultRecord::LOG_AT as u64 + start;
            arch::store(Space::Global, start, [len as u32, is_error.into()]);
            write_to(start + 8, len, write);
        }
    }
}

/// Whether the compiler is running this, for a constant.
#[inline(always)]
pub const fn in_const() -> bool {
    const fn compiling() -> bool {
        true
    }
    #[inline(always)]
    fn running() -> bool {
        false
    }
    const_eval_select((), compiling, running)
}

/// Panics with the message that `write` makes. It is `const` so that it can stand in a constant, behind [`in_const`].
#[inline(always)]
#[track_caller]
pub const fn panic_with(write: impl Fn(&mut Writer) + Copy) -> ! {
    const fn compiling<F: Copy>(_: F, _: &Location<'_>) -> ! {
        panic!("a constant has `core`'s panic")
    }
    #[inline(always)]
    fn running<F: Fn(&mut Writer)>(write: F, at: &Location<'_>) -> ! {
        let record = arch::claim_record();
        // SAFETY: the record is followed by the room for a message, and this thread has claimed both.
        unsafe {
            let len = write_to(record + FaultRecord::MESSAGE_AT as u64, MESSAGE_BYTES, write);
            arch::fill_record(record, FaultCode::Panic as u32, [len.min(MESSAGE_BYTES), 0], at)
        }
    }
    const_eval_select((write, Location::caller()), compiling, running)
}
