//! The collectives, for any aligned group of lanes.

use crate::arch::{self, Caller, Source};
use crate::{Scan, Value, thread, unroll};

/// `N` neighbouring lanes, from a multiple of `N`. That is a power of two up to 32.
///
/// Every lane of a group must reach the same call, and other groups need not. Lanes and the bits of masks count
/// from the group's first.
///
/// ```
/// use inbounds_device::prelude::*;
///
/// /// Eight threads sum each row.
/// #[kernel(threads = 256)]
/// pub fn row_sums(x: View<f32, (Row, Col)>, sums: TileMut<f32, Row, Tile1<32>>) {
///     let group = warp::Group::<8>;
///     let row = Row(group.index());
///     if sums.contains(row) {
///         let values = x.at(sums.origin() + row.0);
///         let own = (group.lane()..values.shape().0).step_by(8).map(|col| values.get(Col(col))).sum::<f32>();
///         let sum = group.reduce(own, |a, b| a + b);
///         if group.lane() == 0 {
///             sums.set(row, sum);
///         }
///     }
/// }
/// ```
#[doc(alias("tiled_partition", "thread_block_tile"))]
#[derive(Clone, Copy, Debug)]
pub struct Group<const N: usize>;

impl<const N: usize> Group<N> {
    const SIZE: usize = {
        assert!(N.is_power_of_two() && N <= 32, "a group is 1, 2, 4, 8, 16 or 32 lanes");
        N
    };

    /// This group's index in its block.
    #[inline(always)]
    #[track_caller]
    pub fn index(self) -> usize {
        thread::index() / Self::SIZE
    }

    /// This thread's index in its group.
    #[inline(always)]
    #[track_caller]
    pub fn lane(self) -> usize {
        thread::index() % Self::SIZE
    }

    /// Waits for every lane, and makes their writes so far visible to the group.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        let _ = Self::SIZE;
        arch::sync_lanes::<N>(Caller::here());
    }

    #[inline(always)]
    fn fetch<T: Value>(value: T, source: Source, at: Caller) -> T {
        value.map_words(&mut |word| arch::shuffle::<N>(word, source, at))
    }

    /// The `value` of lane `from % N`. No shuffle orders memory.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: Value>(self, value: T, from: usize) -> T {
        Self::fetch(value, Source::Lane(from % Self::SIZE), Caller::here())
    }

    /// The `value` of lane `(lane ^ bits) % N`.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Value>(self, value: T, bits: usize) -> T {
        Self::fetch(value, Source::Xor(bits % Self::SIZE), Caller::here())
    }

    /// The `value` of lane `lane - distance`, if there is one.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Value>(self, value: T, distance: usize) -> Option<T> {
        let found = Self::fetch(value, Source::Below(distance % Self::SIZE), Caller::here());
        (distance <= self.lane()).then_some(found)
    }

    /// The `value` of lane `lane + distance`, if there is one.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Value>(self, value: T, distance: usize) -> Option<T> {
        let found = Self::fetch(value, Source::Above(distance % Self::SIZE), Caller::here());
        (distance < N - self.lane()).then_some(found)
    }

    /// The warp's lane at which the group starts.
    #[inline(always)]
    fn first_lane() -> usize {
        thread::index() % 32 / Self::SIZE * N
    }

    /// A mask with bit `i` set if lane `i` votes true. Every lane gets it.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        arch::ballot::<N>(vote, Caller::here()) >> Self::first_lane()
    }

    /// Whether some lane votes true.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    /// Whether every lane votes true.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// A mask of the lanes whose `value` has the same bits as this one's.
    ///
    /// For one byte it takes a ballot for each bit, whatever the values. For more, its time grows with the number of
    /// different ones.
    #[inline(always)]
    #[track_caller]
    pub fn match_any<T: Value>(self, value: T) -> u32 {
        let (mut same, at) = (u32::MAX, Caller::here());
        value.map_words(&mut |word| {
            if const { T::BYTES == 1 } {
                unroll!(bit in 0..8 => {
                    // LLVM would shift each bit down first, and ptxas could not then test all at once.
                    let is_set = arch::opaque_count(word & 1 << bit) != 0;
                    same &= arch::ballot::<N>(is_set, at) ^ if is_set { 0 } else { u32::MAX };
                });
            } else {
                same &= arch::match_any::<N>(word, at);
            }
            word
        });
        same >> Self::first_lane() & u32::MAX >> (32 - N)
    }

    /// Combines the `value` of every lane, in a fixed order, by a shuffle for each word and each doubling of `N`.
    ///
    /// With a commutative `combine`, every lane gets the same result.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Value>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        for level in 0..Self::SIZE.ilog2() {
            value = combine(value, self.shuffle_xor(value, 1 << level));
        }
        value
    }

    /// Combines the `value` of the lanes up to each one, at the cost of a [`reduce`](Self::reduce) and two shuffles.
    ///
    /// `combine` must be associative. Its first argument comes from the earlier lanes.
    #[inline(always)]
    #[track_caller]
    pub fn scan<T: Value>(self, mut value: T, combine: impl Fn(T, T) -> T) -> Scan<T> {
        for level in 0..Self::SIZE.ilog2() {
            if let Some(earlier) = self.shuffle_up(value, 1 << level) {
                value = combine(earlier, value);
            }
        }
        Scan {
            exclusive: self.shuffle_up(value, 1),
            inclusive: value,
            total: self.shuffle(value, N - 1),
        }
    }
}
