//! Reports a failed check or a panic without harming the CUDA context.
//!
//! A thread ends by `exit`, which unlike `trap` leaves the context usable. Barriers do not wait for a thread that has gone.

use crate::abi::{FaultCode, FaultRecord, Label};
use core::arch::{asm, global_asm};
use core::mem::offset_of;
use core::panic::{Location, PanicInfo};

// `abi::FAULT_SINK`: before any launch the host points it at a `FaultRecord` that outlives the module.
global_asm!(".visible .global .align 16 .u64 INBOUNDS_FAULT_SINK[2];");

/// Puts the record's address in the register `record`, and ends the thread unless it is the first to fault.
macro_rules! claim {
    () => {
        ".reg .b64 kernel; .reg .pred taken;
        ld.global.v2.b64 {{record, kernel}}, [INBOUNDS_FAULT_SINK];
        atom.global.cas.b64 kernel, [record], 0, kernel;
        setp.ne.b64 taken, kernel, 0;
        @taken exit;"
    };
}

/// Runs `$start`, which sets the register `record`, fills that record, and ends the thread.
macro_rules! report {
    ($start:expr, $code:expr, $numbers:expr, $file:expr, $line:expr $(, $($operand:tt)+)?) => {
        asm!(
            "{{ .reg .b64 record; .reg .b32 place;",
            $start,
            "st.global.b64 [record+{index_at}], {index};",
            "st.global.b64 [record+{limit_at}], {limit};",
            "st.global.b64 [record+{file_at}], {file};",
            "st.global.b64 [record+{file_len_at}], {file_len};",
            "st.global.b32 [record+{line_at}], {line};",
            "st.global.b32 [record+{code_at}], {code};",
            "mov.u32 place, %ctaid.x; st.global.b32 [record+{block_at}], place;",
            "mov.u32 place, %tid.x; st.global.b32 [record+{thread_at}], place;",
            "exit; }}",
            $($($operand)+,)?
            index = in(reg64) $numbers[0],
            limit = in(reg64) $numbers[1],
            file = in(reg64) $file.as_ptr(),
            file_len = in(reg64) $file.len(),
            line = in(reg32) $line,
            code = in(reg32) $code,
            index_at = const offset_of!(FaultRecord, index),
            limit_at = const offset_of!(FaultRecord, limit),
            file_at = const offset_of!(FaultRecord, file),
            file_len_at = const offset_of!(FaultRecord, file_len),
            line_at = const offset_of!(FaultRecord, line),
            code_at = const offset_of!(FaultRecord, code),
            block_at = const offset_of!(FaultRecord, block),
            thread_at = const offset_of!(FaultRecord, thread),
            options(noreturn, nostack),
        )
    };
}

/// Stops this thread, with the caller's line as the place of the fault. It is one `asm!`, so that a check adds no call to
/// its kernel.
#[inline(always)]
#[track_caller]
pub(crate) fn fault(code: FaultCode, label: Label, index: usize, limit: usize) -> ! {
    let (at, numbers) = (Location::caller(), [index, limit]);
    // SAFETY: the sink is set, and the thread owns nothing that must be dropped.
    unsafe { report!(claim!(), code as u32 | label.0, numbers, at.file(), at.line()) }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
    // SAFETY: as in `fault`.
    unsafe { report!(claim!(), FaultCode::Panic as u32, [0usize; 2], file, line) }
}

/// The address of the device's `FaultRecord`.
#[inline(always)]
pub(crate) fn fault_record() -> u64 {
    let record;
    // SAFETY: reads the sink.
    unsafe {
        asm!("ld.global.b64 {}, [INBOUNDS_FAULT_SINK];", out(reg64) record, options(readonly, nostack))
    };
    record
}

/// The same, for a thread that is to fill it. Any but the first ends here.
#[inline(always)]
pub(crate) fn claim_record() -> u64 {
    // SAFETY: as in `fault`.
    unsafe { asm!("{{ .reg .b64 record;", claim!(), "}}", options(nostack)) };
    fault_record()
}

/// Fills the record, and ends the thread.
///
/// # Safety
/// `record` must come from [`claim_record`].
#[inline(always)]
pub(crate) unsafe fn fill_record(
    record: u64,
    code: u32,
    numbers: [usize; 2],
    at: &Location<'_>,
) -> ! {
    // SAFETY: the caller's promise, and the thread owns nothing that must be dropped.
    unsafe {
        report!("mov.b64 record, {claimed};", code, numbers, at.file(), at.line(), claimed = in(reg64) record)
    }
}

/// Ends the thread if the device has a fault.
#[inline(always)]
pub(crate) fn exit_after_fault() {
    // SAFETY: as in `fault`.
    unsafe {
        asm!(
            "{{ .reg .b64 kernel; .reg .pred taken;",
            "ld.volatile.global.b64 kernel, [{}]; setp.ne.b64 taken, kernel, 0; @taken exit; }}",
            in(reg64) fault_record(),
            options(nostack),
        );
    }
}

/// Whether the thread is running destructors after a fault, as only the simulator's do.
#[inline(always)]
pub(crate) fn is_stopping() -> bool {
    false
}
