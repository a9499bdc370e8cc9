//! Correct kernels that between them use all that the device crate offers.

use inbounds_device::pipeline::TileStream;
use inbounds_device::prelude::*;

axes! {
    /// One matrix of a batch.
    pub Batch,
    /// A side of a square matrix.
    pub Side,
    /// One bin of a histogram.
    pub Bin,
}

/// `y += a x`.
#[kernel(threads = 256)]
pub fn axpy(a: f32, x: View<f32, (Row, Col)>, y: TileMut<f32, (Row, Col)>) {
    for cell in y.cells() {
        cell.set(a * x.get(cell.index()) + cell.get());
    }
}

/// `to = from`, or `filler` if `from` is absent or `overwrite` is set. Each value passes through
/// shared memory and two shuffles, so that every width of each instruction is used.
#[kernel(threads = 32, instances(<u8>, <i16>, <f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn relay<T: Element>(
    from: Option<View<T, (Row, Col)>>,
    overwrite: bool,
    filler: T,
    to: TileMut<T, (Row, Col)>,
    staging: Shared<[T; 32]>,
) {
    let (neighbour, own) = (warp::lane() ^ 1, staging.at(warp::lane()));
    let filler = warp::shuffle(warp::shuffle(filler, neighbour), neighbour + 32);
    for cell in to.cells() {
        own.set(from.filter(|_| !overwrite).map_or(filler, |from| from.get(cell.index())));
        cell.set(own.get());
    }
}

/// Adds 1 to each element, in whatever block and thread gets it.
#[kernel(threads = 64)]
pub fn count_visits(visits: TileMut<u32, (Batch, Row, Col)>) {
    visits.cells().for_each(|cell| cell.set(visits.get(cell.index_in_tile()) + 1));
}

/// Writes `[block, thread, block size, neighbour's thread]` to each thread's row.
#[kernel(threads = 64)]
pub fn identify(out: TileMut<u32, (Row, Col), Tile2<64, 4>, Aligned>, threads: Shared<[u32; 64]>) {
    let me = thread::index();
    threads.at(me).set(me as u32);
    warp::sync();
    let (first, last) = (warp::min(me as u32), warp::max(me as u32));
    assert!(first as usize == me - warp::lane() && last == first + 31);
    let facts = [block::index() as u32, me as u32, block::size() as u32, threads.at(me ^ 1).get()];
    out.set_vector((Row(me), Col(0)), facts);
}

/// Counts each value of `x` below the number of bins: in shared memory first, then in `bins`.
#[kernel(threads = 128)]
pub fn histogram(
    x: TileView<u8, Col, Tile1<1000>>,
    bins: AtomicView<u32, Bin>,
    local: SharedSlice<u32>,
) {
    let mine = || (thread::index()..local.len()).step_by(block::size());
    mine().for_each(|bin| local.at(bin).set(0));
    block::sync();
    for bin in x.cells().map(|cell| usize::from(cell.get())).filter(|&bin| bin < local.len()) {
        local.at(bin).fetch_add(1);
    }
    block::sync();
    for bin in mine() {
        bins.fetch_add(Bin(bin), local.at(bin).get());
    }
}

/// Adds the elements of `x` to `total[0]`.
#[kernel(threads = 64)]
pub fn sum(x: TileView<f32, Col>, total: AtomicView<f32, Bin>) {
    let part = warp::reduce(x.cells().fold(0.0, |sum, cell| sum + cell.get()), |a, b| a + b);
    if warp::lane() == 0 {
        total.fetch_add(Bin(0), part);
    }
}

/// The signature of a batched LU, with the first step of one: a thread takes a matrix, records the
/// row of its first pivot, and moves that row up. `singular` says whether the pivot was zero.
#[kernel(threads = 32)]
pub fn first_pivot(
    matrices: TileMut<f64, (Batch, Side, Side), Tile3<32, WHOLE, WHOLE>>,
    pivots: TileMut<i32, (Batch, Side), Tile2<32, WHOLE>>,
    singular: TileMut<u8, Batch, Tile1<32>>,
) {
    let (mine, (count, Side(n), _)) = (Batch(thread::index()), matrices.shape());
    if mine >= count {
        return;
    }
    let a = matrices.at(mine);
    let size = |row| a.get((Side(row), Side(0))).abs();
    let Some(best) = (0..n).reduce(|best, row| if size(row) > size(best) { row } else { best })
    else {
        return singular.set(mine, 0);
    };
    singular.set(mine, (size(best) == 0.0).into());
    pivots.set((mine, Side(0)), best as i32 + 1);
    let (top, other) = (a.at(Side(0)), a.at(Side(best)));
    for col in (0..n).map(Side) {
        let kept = top.get(col);
        top.set(col, other.get(col));
        other.set(col, kept);
    }
}

/// Copies the first 16 rows and 32 columns of `from`, with zeros past its edges, through a stream.
#[kernel(threads = 64, instances(<f32, Strided>, <f32, Aligned>, <f64, Aligned>))]
pub fn stream_corner<T: Element, L: Alignment>(
    from: View<T, (Row, Col), L>,
    to: TileMut<T, (Batch, Side), Tile2<16, 32>>,
    tiles: Shared<[[[T; 32]; 8]; 2]>,
) {
    let mut stream = TileStream::<_, _, 32, 64>::new(from);
    stream.copy_next(tiles.at(0));
    stream.copy_next(tiles.at(1));
    pipeline::commit();
    pipeline::wait::<0>();
    block::sync();
    for cell in to.cells() {
        let (Batch(row), Side(col)) = cell.index();
        cell.set(tiles.at(row / 8).at(row % 8).at(col).get());
    }
}

/// Reverses each tile of 64 when `really` is set, with the same test on both sides of a barrier.
/// Compilers like to copy such a barrier into both arms.
#[kernel(threads = 64)]
pub fn reverse(really: bool, x: TileMut<u32, Col, Tile1<64>>, held: Shared<[u32; 64]>) {
    let (me, Col(len)) = (thread::index(), x.shape());
    let takes_part = really && me < len;
    if takes_part {
        held.at(me).set(x.get(Col(me)));
    }
    block::sync();
    if takes_part {
        x.set(Col(me), held.at(len - 1 - me).get());
    }
}

/// Writes each function of `Real`, at `x[i]`, to row `i`.
#[kernel(threads = 32, instances(<f32>, <f64>))]
pub fn functions<T: Real>(x: View<T, Row>, out: TileMut<T, (Row, Col), Tile2<32, WHOLE>>) {
    let (row, two) = (Row(thread::index()), T::from_f64(2.0));
    if row < out.shape().0 {
        let x = x.get(out.origin().0 + row.0);
        let size = x.abs();
        let values = [
            x.min(two),
            x.floor(),
            size.sqrt(),
            size.ln(),
            size.powf(T::from_f64(1.5)),
            x.sin(),
            x.cos(),
            x.fmod(T::from_f64(3.0)),
            x.quick_recip(),
        ];
        unroll!(col in 0..9 => out.set((row, Col(col)), values[col]));
    }
}

/// Thread 0 copies up to 4 elements of a line of `x` to `out`: those from `[row, col]` along axis
/// `axis`, `step` apart.
#[kernel(threads = 32)]
pub fn pick_line(
    x: View<u16, (Row, Col)>,
    ByValue([row, col, axis, step]): ByValue<[usize; 4]>,
    out: TileMut<u16, Bin, Tile1<WHOLE>>,
) {
    if thread::index() == 0 {
        out.set_first(x.line::<Side>((Row(row), Col(col)), axis).step_by(step).get_first::<4>());
    }
}

/// Thread 0 fills the head, the middle and the tail of `out` with 1, 2 and 3.
#[kernel(threads = 32)]
pub fn mark_parts(out: Option<TileMut<u32, Col, Tile1<WHOLE>>>) {
    if let (0, Some(out)) = (thread::index(), out) {
        let (head, middle, tail) = out.split_aligned();
        head.set_first([1; 16]);
        (0..middle.shape().0).step_by(4).for_each(|at| middle.set_vector(Col(at), [2; 4]));
        tail.set_first([3; 16]);
    }
}

/// `out[to[i]] = i`, from any block.
#[kernel(threads = 32)]
pub fn scatter(to: TileView<u32, Row, Tile1<32>>, out: AtomicView<u32, Bin>) {
    to.cells().for_each(|cell| out.store(Bin(cell.get() as usize), cell.index().0 as u32));
}

/// Each block numbers a shared array, and puts its three elements from `start` in its row of `out`, and
/// of `again` if there is one.
#[kernel(threads = 32)]
pub fn three_from(
    start: usize,
    again: Option<TileMut<u32, (Row, Col), Tile2<1, WHOLE>>>,
    out: TileMut<u32, (Row, Col), Tile2<1, WHOLE>>,
    numbers: SharedSlice<u32>,
) {
    if thread::index() == 0 {
        (0..numbers.len()).for_each(|at| numbers.at(at).set((10 * block::index() + at) as u32));
        let three = numbers.get_array::<3>(start).map(hint::anchor);
        out.at(Row(0)).set_first(three);
        if let Some(again) = again {
            again.at(Row(0)).set_first(three);
        }
    }
}

/// Sets each of `out` to the length of the first `len` of `items`.
#[kernel(threads = 32)]
pub fn count_first(len: usize, out: TileMut<u32, Col, Tile1<32>>, items: SharedSlice<u32>) {
    out.cells().for_each(|cell| cell.set(items.first(len).len() as u32));
}

/// Copies the first words of every second row of `x` from `start` down, or leaves `out` if there are none.
#[kernel(threads = 32)]
pub fn pick_words(
    x: View<u8, (Row, Col)>,
    start: ByValue<[usize; 2]>,
    out: TileMut<u32, Bin, Tile1<4>>,
) {
    let start = (Row(start.0[0]), Col(start.0[1]));
    if let Some(words) = x.word_line::<u32, Side, 2>(start).filter(|_| thread::index() == 0) {
        out.set_first(words.get_first::<3>());
    }
}
