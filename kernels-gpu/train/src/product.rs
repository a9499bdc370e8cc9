//! A thread's 4 x 4 of a product of two matrices in shared memory, either of which may be transposed.

use inbounds_device::prelude::*;

/// The side of a thread's tile, and the elements in one load.
pub const SIDE: usize = 4;

pub(crate) type Square<T> = [[T; SIDE]; SIDE];

/// Four lines of a matrix, each running along the inner axis.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    /// The first element of the first.
    pub(crate) start: u32,
    /// From one contiguous run to the next: between the lines if they are contiguous, and else along them.
    pub(crate) pitch: u32,
}

impl Lines {
    /// What gives a square of the matrix, as `[line][place along it]`, for each of `steps`.
    #[inline(always)]
    fn squares<T: Real, const ALONG: bool>(
        self,
        shared: SharedSlice<'_, T>,
        steps: usize,
    ) -> impl Fn(usize) -> Square<T> {
        let step = if ALONG { SIDE } else { SIDE * self.pitch as usize };
        let runs = |i: u32| {
            shared.runs::<SIDE>((self.start + i * self.pitch) as usize, step, steps).first(steps)
        };
        let runs = [runs(0), runs(1), runs(2), runs(3)];
        #[inline(always)]
        move |step| {
            let mut square = [[T::ZERO; SIDE]; SIDE];
            unroll!(i in 0..SIDE => {
                let run = runs[i].at(step).get_vector::<SIDE>(0);
                unroll!(j in 0..SIDE => if ALONG { square[i][j] = run[j] } else { square[j][i] = run[j] });
            });
            square
        }
    }
}

/// `sums[i][j]` plus the inner product of line `i` of `a` and line `j` of `b`, which are `len` long. `A` and `B` say whether
/// their lines are contiguous.
#[inline(always)]
pub(crate) fn multiply<T: Real, const A: bool, const B: bool>(
    shared: SharedSlice<T>,
    [a, b]: [Lines; 2],
    len: u32,
    mut sums: Square<T>,
) -> Square<T> {
    let steps = len / SIDE as u32;
    let (a, b) =
        (a.squares::<T, A>(shared, steps as usize), b.squares::<T, B>(shared, steps as usize));
    for step in 0..steps {
        let (a, b) = (a(step as usize), b(step as usize));
        unroll!(k in 0..SIDE => unroll!(i in 0..SIDE => unroll!(j in 0..SIDE => {
            sums[i][j] = a[i][k].mul_add(b[j][k], sums[i][j]);
        })));
    }
    sums
}
