//! What the 32 threads of a warp do together. Every lane must reach the same call.
//!
//! [`Group`] has the same for fewer lanes, and says what each costs.

mod group;

pub use group::Group;

use crate::{Scan, Value};

/// The number of threads in a warp.
#[doc(alias = "warpSize")]
pub const SIZE: usize = 32;

/// Each is the method of its name, on the group that is the whole warp.
macro_rules! of_whole_warp {
    ($($(#[$meta:meta])* fn $name:ident $(<$value:ident>)? ($($argument:ident: $type:ty),*) $(-> $result:ty)?;)+) => {$(
        $(#[$meta])*
        #[inline(always)]
        #[track_caller]
        pub fn $name $(<$value: Value>)? ($($argument: $type),*) $(-> $result)? {
            Group::<SIZE>.$name($($argument),*)
        }
    )+};
}

of_whole_warp! {
    /// This warp's index in its block.
    fn index() -> usize;

    /// This thread's index in its warp.
    #[doc(alias = "laneid")]
    fn lane() -> usize;

    /// Waits for every lane, and makes their writes so far visible to the warp.
    #[doc(alias = "__syncwarp")]
    fn sync();

    /// The `value` of lane `from % 32`. No shuffle orders memory.
    #[doc(alias = "__shfl_sync")]
    fn shuffle<T>(value: T, from: usize) -> T;

    /// The `value` of lane `(lane ^ bits) % 32`.
    #[doc(alias = "__shfl_xor_sync")]
    fn shuffle_xor<T>(value: T, bits: usize) -> T;

    /// The `value` of lane `lane - distance`, if there is one.
    #[doc(alias = "__shfl_up_sync")]
    fn shuffle_up<T>(value: T, distance: usize) -> Option<T>;

    /// The `value` of lane `lane + distance`, if there is one.
    #[doc(alias = "__shfl_down_sync")]
    fn shuffle_down<T>(value: T, distance: usize) -> Option<T>;

    /// A mask with bit `i` set if lane `i` votes true. Every lane gets it.
    #[doc(alias = "__ballot_sync")]
    fn ballot(vote: bool) -> u32;

    /// Whether some lane votes true.
    #[doc(alias = "__any_sync")]
    fn any(vote: bool) -> bool;

    /// Whether every lane votes true.
    #[doc(alias = "__all_sync")]
    fn all(vote: bool) -> bool;

    /// A mask of the lanes whose `value` has the same bits as this one's.
    #[doc(alias = "__match_any_sync")]
    fn match_any<T>(value: T) -> u32;

    /// Combines the `value` of every lane, in a fixed order.
    ///
    /// With a commutative `combine`, every lane gets the same result.
    #[doc(alias = "WarpReduce")]
    fn reduce<T>(value: T, combine: impl Fn(T, T) -> T) -> T;

    /// Combines the `value` of the lanes up to each one.
    ///
    /// `combine` must be associative. Its first argument comes from the earlier lanes.
    #[doc(alias = "WarpScan")]
    fn scan<T>(value: T, combine: impl Fn(T, T) -> T) -> Scan<T>;
}

/// The largest `value` of any lane. From sm_80 on it is one instruction, and [`reduce`] is ten.
#[doc(alias = "__reduce_max_sync")]
#[inline(always)]
#[track_caller]
pub fn max(value: u32) -> u32 {
    #[cfg(sm_80)]
    return crate::arch::warp_max(value);
    #[cfg(not(sm_80))]
    reduce(value, u32::max)
}

/// The smallest `value` of any lane, at the cost of [`max`].
#[doc(alias = "__reduce_min_sync")]
#[inline(always)]
#[track_caller]
pub fn min(value: u32) -> u32 {
    !max(!value)
}
