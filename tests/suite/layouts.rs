//! Random layouts of any rank, and buffers of random bits.

use inbounds::ndarray::Array1;
use inbounds::{Element, Layout};
use proptest::prelude::*;
use proptest::sample::select;
use std::array;

/// A source and a destination of one shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layouts<const N: usize> {
    pub(crate) from: Layout<N>,
    pub(crate) to: Layout<N>,
}

/// Shapes of at most `budget` elements. The extents lie on and around the sizes that kernels care about.
fn shapes<const N: usize>(budget: usize) -> impl Strategy<Value = [usize; N]> {
    let extent = prop_oneof![
        1 => Just(0usize),
        25 => 1usize..6,
        15 => 6usize..70,
        20 => select(&[4usize, 8, 16, 32, 64, 96, 128, 256, 512, 4096][..]),
        10 => 70usize..700,
        10 => 700usize..20_000,
    ];
    (prop::array::uniform::<_, N>(extent), any::<usize>()).prop_map(move |(mut shape, mut turn)| {
        while shape.iter().fold(1usize, |len, &extent| len.saturating_mul(extent.max(1))) > budget {
            turn = turn % N + 1;
            shape[turn - 1] = shape[turn - 1].div_ceil(if shape[turn - 1] > 5 { 2 } else { 1 });
            if shape.iter().all(|&extent| extent <= 5) {
                break;
            }
        }
        shape
    })
}

/// What is done to one axis.
#[derive(Clone, Copy, Debug, Default)]
struct Twist {
    step: usize,
    padding: usize,
    flipped: bool,
    broadcast: bool,
}

/// The axes' order in memory, their twists and the offset. Many have no twist, or padding alone, since
/// only those reach the kernels that widen and pack.
fn placings<const N: usize>() -> impl Strategy<Value = ([usize; N], [Twist; N], usize)> {
    let in_order: [usize; N] = array::from_fn(|axis| axis);
    let rare = || prop::bool::weighted(0.2);
    let twist = (select(&[0, 0, 0, 1, 2][..]), 0usize..5, rare(), rare()).prop_map(
        |(step, padding, flipped, broadcast)| Twist { step, padding, flipped, broadcast },
    );
    let padded = (0usize..18).prop_map(|padding| {
        array::from_fn(|axis| Twist {
            padding: if axis + 1 == N { padding } else { 0 },
            ..Twist::default()
        })
    });
    (
        prop_oneof![
            Just(in_order),
            Just(in_order.to_vec()).prop_shuffle().prop_map(|order| order.try_into().unwrap())
        ],
        prop_oneof![3 => Just([Twist::default(); N]), 1 => padded, 2 => prop::array::uniform(twist)],
        prop_oneof![Just(0), Just(16), 0usize..20],
    )
}

fn place<const N: usize>(
    shape: [usize; N],
    (order, twists, mut offset): ([usize; N], [Twist; N], usize),
    is_source: bool,
) -> Layout<N> {
    let (mut strides, mut span) = ([0; N], 1);
    for axis in order.into_iter().rev().filter(|&axis| !(is_source && twists[axis].broadcast)) {
        let Twist { step, padding, flipped, .. } = twists[axis];
        let stride = span * (step + 1);
        strides[axis] = if flipped { -(stride as isize) } else { stride as isize };
        offset += if flipped { stride * shape[axis].saturating_sub(1) } else { 0 };
        span = stride * shape[axis].max(1) + padding;
    }
    Layout::strided(shape, strides, offset).unwrap()
}

pub(crate) fn layouts<const N: usize>(budget: usize) -> impl Strategy<Value = Layouts<N>> {
    (shapes(budget), placings(), placings()).prop_map(|(shape, from, to)| Layouts {
        from: place(shape, from, true),
        to: place(shape, to, false),
    })
}

/// Random bits for `layout` and a margin after it. As floats, one in eight is a NaN or infinite.
pub(crate) fn buffer_for<T: Element, const N: usize>(layout: Layout<N>, seed: u64) -> Array1<T> {
    let mut values = vec![T::zeroed(); layout.required_len() + 40];
    let (mut rng, bytes) = (fastrand::Rng::with_seed(seed), bytemuck::cast_slice_mut(&mut values));
    rng.fill(bytes);
    for chunk in bytes.chunks_exact_mut(8).filter(|_| rng.u8(..8) == 0) {
        (chunk[7], chunk[6]) = (chunk[7] | 0x7f, chunk[6] | 0xf0);
    }
    values.into()
}

/// The offset of the first element that differs in any bit.
pub(crate) fn first_difference<T: Element>(a: &Array1<T>, b: &Array1<T>) -> Option<usize> {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).position(|(a, b)| bytemuck::bytes_of(a) != bytemuck::bytes_of(b))
}
