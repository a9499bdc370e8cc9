//! Copies from global to shared memory: `cp.async` from sm_80 on, a load and a store before.

use core::arch::asm;

/// The GPU has no use for the line that made a call.
#[derive(Clone, Copy)]
#[allow(unreachable_pub, reason = "a sealed trait's method takes it")]
pub struct Caller;

impl Caller {
    #[inline(always)]
    pub(crate) fn here() -> Self {
        Self
    }
}

/// Starts to fill 4, 8 or 16 `bytes` at `to`: from `from` if `read` is set, else with zeros.
///
/// # Safety
/// Those bytes at `to` must be shared memory and, if `read` is set, those at `from` global memory that
/// nothing writes. Both addresses must be multiples of `bytes`.
#[inline(always)]
pub(crate) unsafe fn start_copy(to: u32, from: u64, bytes: usize, read: bool, _: Caller) {
    #[cfg(sm_80)]
    macro_rules! copy {
        ($cache:literal, $type:ty) => {
            asm!(
                "{{ .reg .pred skip; setp.eq.u32 skip, {read}, 0;",
                concat!("cp.async.", $cache, ".shared.global [{to}], [{from}], {bytes}, skip; }}"),
                to = in(reg32) to, from = in(reg64) from, read = in(reg32) u32::from(read),
                bytes = const size_of::<$type>(),
                options(nostack),
            )
        };
    }
    #[cfg(not(sm_80))]
    macro_rules! copy {
        ($cache:literal, $type:ty) => {{
            use crate::arch::{Space, load, store};
            let value: $type = if read { load(Space::Constant, from) } else { Default::default() };
            store(Space::Shared, to.into(), value)
        }};
    }
    // SAFETY: the caller's promise. Neither form touches `from` unless `read` is set.
    unsafe {
        match bytes {
            4 => copy!("ca", u32),
            8 => copy!("ca", u64),
            _ => copy!("cg", [u32; 4]),
        }
    }
}

/// What a copy of 16 bytes keeps in registers between its start and its end.
pub(crate) type Held = [u32; if HAS_CP_ASYNC { 0 } else { 4 }];

/// [`start_copy`] of 16 bytes, if `is_active`, with no branch. The result goes to [`end_vector_copy_if`].
///
/// # Safety
/// As for [`start_copy`], if `is_active`.
#[inline(always)]
pub(crate) unsafe fn start_vector_copy_if(
    is_active: bool,
    _to: u32,
    from: u64,
    read: bool,
    _: Caller,
) -> Held {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(sm_80)]
        {
            asm!(
                "{{ .reg .pred due, skip; setp.ne.u32 due, {due}, 0; setp.eq.u32 skip, {read}, 0;",
                "@due cp.async.cg.shared.global.L2::128B [{to}], [{from}], 16, skip; }}",
                due = in(reg32) u32::from(is_active), read = in(reg32) u32::from(read),
                to = in(reg32) _to, from = in(reg64) from,
                options(nostack),
            );
            []
        }
        #[cfg(not(sm_80))]
        {
            super::load_vector_if(
                is_active & read,
                crate::arch::Space::Constant,
                from,
                [0; 4],
                Caller,
            )
        }
    }
}

/// Stores what [`start_vector_copy_if`] has loaded, on a GPU without `cp.async`.
///
/// # Safety
/// If `is_active`, the 16 bytes at `to` must be shared memory, and aligned.
#[inline(always)]
pub(crate) unsafe fn end_vector_copy_if(_is_active: bool, _to: u32, _held: Held) {
    #[cfg(not(sm_80))]
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .pred due; setp.ne.u32 due, {due}, 0; @due st.shared.v4.b32 [{to}], {{{}, {}, {}, {}}}; }}",
            in(reg32) _held[0], in(reg32) _held[1], in(reg32) _held[2], in(reg32) _held[3],
            due = in(reg32) u32::from(_is_active), to = in(reg32) _to,
            options(nostack),
        );
    }
}

/// Whether there is `cp.async`. Only that can read part of its 16 bytes.
pub(crate) const HAS_CP_ASYNC: bool = cfg!(sm_80);

/// Starts to fill 16 bytes at `to`: the first `read` from `from`, and the rest with zeros.
///
/// # Safety
/// As for [`start_copy`], with `read` bytes at `from`. That is 0 or 16, unless [`HAS_CP_ASYNC`].
#[inline(always)]
pub(crate) unsafe fn start_partial_copy(to: u32, from: u64, read: u32, _caller: Caller) {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(sm_80)]
        asm!(
            "cp.async.cg.shared.global.L2::128B [{}], [{}], 16, {};",
            in(reg32) to, in(reg64) from, in(reg32) read,
            options(nostack),
        );
        #[cfg(not(sm_80))]
        start_copy(to, from, 16, read != 0, _caller);
    }
}

/// Hides how `address` was made. LLVM would otherwise keep a pointer for each address derived from it
/// in a loop, and multiply each out anew.
#[inline(always)]
pub(crate) fn opaque(mut address: u64) -> u64 {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg64) address, options(pure, nomem, nostack)) };
    address
}

/// Hides that `count` was once 64 bits wide. LLVM would otherwise compare it at that width, in two
/// instructions.
#[inline(always)]
pub(crate) fn opaque_count(mut count: u32) -> u32 {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg32) count, options(pure, nomem, nostack)) };
    count
}

/// At the start of a loop's body, keeps the assembler from unrolling the loop.
#[inline(always)]
pub(crate) fn keep_rolled() {
    // SAFETY: a hint.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}

/// Like [`opaque_count`], but not `pure`, so it stays where it is.
#[inline(always)]
pub(crate) fn anchor(mut value: u32) -> u32 {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) };
    value
}

#[inline(always)]
pub(crate) fn commit_copies() {
    #[cfg(sm_80)]
    // SAFETY: touches no memory.
    unsafe {
        asm!("cp.async.commit_group;", options(nostack));
    }
}

#[inline(always)]
pub(crate) fn wait_copies<const PENDING: usize>() {
    #[cfg(sm_80)]
    // SAFETY: only waits, for copies that always finish.
    unsafe {
        asm!("cp.async.wait_group {};", const PENDING, options(nostack));
    }
}
