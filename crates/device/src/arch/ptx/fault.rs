//! Reports a failed check or a panic without harming the CUDA context.

use crate::abi::{FaultCode, FaultRecord};
use core::arch::{asm, global_asm};
use core::mem::offset_of;
use core::panic::{Location, PanicInfo};

// `abi::FAULT_SINK`: the host fills it in when it loads the module.
global_asm!(".visible .global .align 16 .u64 INBOUNDS_FAULT_SINK[2];");

/// Stops this thread, with the caller's line as the place of the fault.
#[inline(always)]
#[track_caller]
pub(crate) fn fault(code: FaultCode, index: usize, limit: usize) -> ! {
    let location = Location::caller();
    report(code, index, limit, location.file(), location.line())
}

/// Claims the device's fault record and fills it, unless it is taken, then ends the thread.
///
/// `exit`, unlike `trap`, leaves the context usable, and barriers do not wait for a thread that has
/// gone. The whole is one `asm!` so that a check adds no call to its kernel.
#[inline(always)]
fn report(code: FaultCode, index: usize, limit: usize, file: &str, line: u32) -> ! {
    // SAFETY: before any launch the host points the sink at a `FaultRecord` that outlives the module.
    // The thread owns nothing that must be dropped.
    unsafe {
        asm!(
            "{{ .reg .b64 record, kernel; .reg .b32 place; .reg .pred taken;",
            "ld.global.v2.b64 {{record, kernel}}, [INBOUNDS_FAULT_SINK];",
            "atom.global.cas.b64 kernel, [record], 0, kernel;",
            "setp.ne.b64 taken, kernel, 0;",
            "@taken exit;",
            "st.global.b64 [record+{index_at}], {index};",
            "st.global.b64 [record+{limit_at}], {limit};",
            "st.global.b64 [record+{file_at}], {file};",
            "st.global.b64 [record+{file_len_at}], {file_len};",
            "st.global.b32 [record+{line_at}], {line};",
            "st.global.b32 [record+{code_at}], {code};",
            "mov.u32 place, %ctaid.x; st.global.b32 [record+{block_at}], place;",
            "mov.u32 place, %tid.x; st.global.b32 [record+{thread_at}], place;",
            "exit; }}",
            index = in(reg64) index,
            limit = in(reg64) limit,
            file = in(reg64) file.as_ptr(),
            file_len = in(reg64) file.len(),
            line = in(reg32) line,
            code = in(reg32) code as u32,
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
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
    report(FaultCode::Panic, 0, 0, file, line)
}
