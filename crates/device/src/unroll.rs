//! Guaranteed loop unrolling.

/// A `for` loop over `0..N` that the GPU compiler always unrolls. `N` is a constant, at most 32.
///
/// An array stays in registers only if every index into it is a constant. The body is a closure's,
/// so `return` ends one turn, and `break` and `continue` do not compile.
///
/// ```
/// let mut squares = [0; 4];
/// inbounds_device::unroll!(i in 0..4 => squares[i] = i * i);
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
#[macro_export]
macro_rules! unroll {
    ($index:pat in 0..$count:expr => $body:expr) => {{
        const { assert!(($count) <= 32, "`unroll!` takes at most 32 turns") };
        $crate::__unroll(
            const { $count },
            #[inline(always)]
            |$index: usize| $body,
        )
    }};
}

/// Calls `body` with each of `0..count`.
#[inline(always)]
pub fn unroll(count: usize, mut body: impl FnMut(usize)) {
    #[cfg(target_arch = "nvptx64")]
    seq_macro::seq!(I in 0..32 {
        if I < count {
            body(I);
        }
    });
    #[cfg(not(target_arch = "nvptx64"))]
    for i in 0..count {
        body(i);
    }
}
