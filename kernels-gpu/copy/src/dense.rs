//! Transposes whose source is one contiguous range, which a block stages as it lies.

use super::D0;
use super::ragged::SECTOR_BYTES;
use super::walk::Step;
use crate::instances;
use inbounds_device::loops::{below, every};
use inbounds_device::prelude::*;

/// The threads in a block.
pub const THREADS: usize = 256;
/// The elements that a thread of [`transpose_small`] moves.
pub const STEPS: usize = 16;
/// The vectors of 16 bytes that a thread of [`split_planes`] loads.
pub const VECTORS: usize = 6;

axes! {
    /// An element of the source, in memory order.
    pub Place,
    /// A position along the source's short axis.
    pub Plane,
    /// One along its long axis.
    pub Pixel,
}

/// A number from 2 to 2^15, for division by multiplication.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
pub struct Extent {
    value: u32,
    reciprocal: u32,
}

impl Extent {
    /// That of `value`.
    pub fn new(value: usize) -> Self {
        Self { value: value as u32, reciprocal: (1usize << 32).div_ceil(value) as u32 }
    }

    /// The quotient of a `dividend` below 2^16.
    #[inline(always)]
    fn divide(self, dividend: u32) -> u32 {
        ((u64::from(dividend) * u64::from(self.reciprocal)) >> 32) as u32
    }
}

/// Transposes matrices of `len` elements that lie end to end on both sides, with `rows` in the source. A tile has whole ones.
#[kernel(threads = THREADS, blocks_per_sm = 4, instances = instances::small)]
pub fn transpose_small<T: Element>(
    from: TileView<T, Place>,
    to: TileMut<T, Place>,
    len: Extent,
    rows: Extent,
    stage: Shared<[T; (THREADS + THREADS / warp::SIZE) * STEPS]>,
) {
    // The skew spares even strides their bank conflicts.
    let staged = |place: u32| {
        let place = place as usize % (THREADS * STEPS);
        stage.at(place + place / warp::SIZE)
    };
    let (own, cols) = (thread::index() as u32, rows.divide(len.value));
    let mut held =
        from.line::<Step>(Place(thread::index()), 0).step_by(THREADS).get_first::<STEPS>();
    unroll!(i in 0..STEPS => staged(own + (i * THREADS) as u32).set(held[i]));
    block::sync();
    unroll!(i in 0..STEPS => {
        let place = own + (i * THREADS) as u32;
        let start = len.divide(place) * len.value;
        let col = rows.divide(place - start);
        held[i] = staged(start + (place - start - col * rows.value) * cols + col).get();
    });
    to.line::<Step>(Place(thread::index()), 0).step_by(THREADS).set_first(held);
}

/// Splits pixels of 1-byte or 2-byte elements into planes, in words of `N` elements however those are aligned. `V` make a vector.
///
/// `corner` is `from` in tiles of `span` pixels, a multiple of a sector. As in [`ragged`](super::ragged), each plane's part is
/// moved to the next sector boundary. `stage` holds a tile, a sector's worth of pixels and a vector.
#[kernel(threads = THREADS, blocks_per_sm = 4, instances = instances::planes)]
pub fn split_planes<T: Element, const N: usize, const V: usize>(
    corner: TileView<T, (D0, Place)>,
    from: View<T, (D0, Place)>,
    to: ScatterView<T, (D0, Plane, Pixel)>,
    span: u32,
    stage: SharedSlice<T>,
) {
    // 1. Stage the tile and its halo, with the aligned vectors on 16 bytes there too.
    let ((image, Place(start)), sector) = (corner.origin(), SECTOR_BYTES / size_of::<T>());
    let (to, span, own) = (to.at(image), span as usize, thread::index());
    let planes = to.shape().0.0 as u32 as usize;
    let (head, middle, tail) =
        from.at(image).window(Place(start), Place((span + sector) * planes)).split_aligned();
    let (Place(vectors), skipped) = (middle.shape(), V - head.shape().0);
    let held = middle.get_runs::<V, VECTORS>(Place(own * V), THREADS * V, T::zeroed());
    let ends = [head.try_get(Place(own)), tail.try_get(Place(own))];
    let runs = stage.runs::<V>(V, V, vectors / V);
    unroll!(i in 0..VECTORS => if own + i * THREADS < runs.len() {
        runs.at(own + i * THREADS).set_vector(0, held[i]);
    });
    unroll!(i in 0..2 => if let Some(value) = ends[i] {
        stage.at([skipped, V + vectors][i] + own).set(value);
    });
    block::sync();

    // 2. Gather each plane's words. The first tile has its unaligned head too, and the last its tail.
    let first = start / planes.max(1);
    for plane in below(planes) {
        let line = to.at(Plane(plane)).line::<Pixel>(Pixel(first), 0);
        let to_boundary = line.distance_to_boundary::<SECTOR_BYTES>().min(line.shape().0);
        let (_, middle, tail) = line.window(Pixel(to_boundary), Pixel(span)).split_aligned();
        let place =
            |pixel: usize| (pixel as u32 * planes as u32 + (skipped + plane) as u32) as usize;
        let Pixel(whole) = middle.shape();
        for pixel in every(own * N, THREADS * N, whole) {
            let (parts, mut word) =
                (stage.runs::<1>(place(to_boundary + pixel), planes, N).first(N), [T::zeroed(); N]);
            unroll!(j in 0..N => word[j] = parts.at(j).at(0).get());
            middle.set_vector(Pixel(pixel / N * N), word);
        }
        if tail.contains(Pixel(own)) {
            tail.set(Pixel(own), stage.at(place(to_boundary + whole + own)).get());
        }
        if first == 0 && own < to_boundary {
            line.set(Pixel(own), stage.at(place(own)).get());
        }
    }
}
