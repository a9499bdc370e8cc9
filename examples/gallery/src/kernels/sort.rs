//! A radix sort of `u32`, a byte at a time, by Adinets and Merrill's Onesweep: votes, shared atomics, scans and scattered
//! writes.

use inbounds_runtime::kernel::prelude::*;
#[cfg(not(target_arch = "nvptx64"))]
use inbounds_runtime::{Blocks, Result, Tensor, TensorView};

/// A block has a thread for each digit.
const DIGITS: usize = 256;
const WARPS: usize = DIGITS / warp::SIZE;
/// The keys that a thread holds.
const KEYS: usize = 24;
const TILE: usize = DIGITS * KEYS;

/// A status is 0, or one of these plus a count of keys: in one tile, or in all up to it.
const OWN: u64 = 1 << 62;
const PREFIX: u64 = 2 << 62;
/// The statuses that a thread loads at once as it looks back.
const PEEKS: usize = 4;

axes!(pub Pass, pub Digit, pub Tile, pub One);

fn digit(key: u32, pass: usize) -> u8 {
    (key >> (8 * pass)) as u8
}

/// Counts the keys with each digit, for all four passes.
#[kernel(threads = DIGITS)]
pub fn count_digits(
    grid: Grid,
    keys: View<u32, Row>,
    counts: AtomicView<u64, (Pass, Digit)>,
    own: Shared<[[u32; DIGITS]; 4]>,
) {
    unroll!(pass in 0..4 => own.at(pass).at(thread::index()).set(0));
    block::sync();
    for first in grid.share(keys.shape().0.div_ceil(8)).map(|run| 8 * run) {
        let runs = keys.get_runs::<4, 2>(Row(first), 4, 0);
        unroll!(i in 0..8 => if keys.contains(Row(first + i)) {
            unroll!(pass in 0..4 => _ = own.at(pass).at(digit(runs[i / 4][i % 4], pass).into()).fetch_add(1));
        });
    }
    block::sync();
    for (pass, digit) in (0..4).map(|pass| (pass, thread::index())) {
        counts.fetch_add((Pass(pass), Digit(digit)), own.at(pass).at(digit).get().into());
    }
}

/// The keys with this thread's digit in the tiles before `tile`, back to the nearest prefix.
fn look_back(status: AtomicView<u64, Tile>, tile: usize) -> u64 {
    let (mut before, mut last, mut is_done) = (0, Tile(tile) - 1, false);
    let peek = |at| if status.contains(at) { status.atomic(at).load(Relaxed) } else { PREFIX };
    while !is_done {
        let mut words: [u64; PEEKS] = core::array::from_fn(|i| peek(last - i));
        unroll!(i in 0..PEEKS => if !is_done {
            if words[i] == 0 {
                words[i] = status.atomic(last - i).wait_until(Relaxed, |word| word != 0);
            }
            (before, is_done) = (before + words[i] % OWN, words[i] >= PREFIX);
        });
        last = last - PEEKS;
    }
    before
}

/// Each block moves one tile of `keys` to its places in `out`, in the order of one digit. `tickets` and `status` start at zero.
#[kernel(threads = DIGITS, blocks_per_sm = 3)]
pub fn sort_by_digit(
    _: Grid,
    pass: usize,
    keys: View<u32, Row>,
    counts: View<u64, Digit>,
    out: ScatterView<u32, Row>,
    tickets: AtomicView<u32, One>,
    status: AtomicView<u64, (Digit, Tile)>,
    ticket: Shared<u32>,
    of_warps: Shared<[(u32, u64); WARPS]>,
    starts: Shared<[[u32; DIGITS]; WARPS]>,
    sorted: Shared<[u32; TILE]>,
    shifts: Shared<[usize; DIGITS]>,
) {
    // 1. Take the next tile. Its padding sorts last.
    let (own_digit, lane, of_warp) = (thread::index(), warp::lane(), starts.at(warp::index()));
    unroll!(warp in 0..WARPS => starts.at(warp).at(own_digit).set(0));
    let tile = block::broadcast(|| tickets.fetch_add(One(0), 1), ticket) as usize;
    let keys = keys.window(Row(tile * TILE), Row(TILE));
    let held = keys.get_runs::<1, KEYS>(
        Row(warp::index() * warp::SIZE * KEYS + lane),
        warp::SIZE,
        u32::MAX,
    );

    // 2. Count each warp's digits, and publish the tile's counts.
    unroll!(i in 0..KEYS => _ = of_warp.at(digit(held[i][0], pass).into()).fetch_add(1));
    block::sync();
    let by_warp: [u32; WARPS] = core::array::from_fn(|warp| starts.at(warp).at(own_digit).get());
    let (count, status) = (by_warp.iter().sum::<u32>(), status.at(Digit(own_digit)));
    status.store(Tile(tile), OWN + u64::from(count));

    // 3. Find where each digit starts: in the tile for each warp, and in `out`.
    let smaller =
        block::scan((count, counts.get(Digit(own_digit))), |a, b| (a.0 + b.0, a.1 + b.1), of_warps);
    let (in_tile, in_all) = smaller.exclusive.unwrap_or((0, 0));
    unroll!(warp in 0..WARPS => starts.at(warp).at(own_digit).set(in_tile + by_warp[..warp].iter().sum::<u32>()));
    block::sync();

    // 4. Sort the tile in shared memory. The last of the lanes with one digit takes places for them all.
    unroll!(i in 0..KEYS => {
        let [key] = held[i];
        let peers = warp::match_any(digit(key, pass));
        let (rank, next) = ((peers & !(u32::MAX << lane)).count_ones(), of_warp.at(digit(key, pass).into()));
        let last = (peers | 1).ilog2() as usize;
        let start = if lane == last { next.fetch_add(rank + 1) } else { 0 };
        sorted.at((warp::shuffle(start, last) + rank) as usize).set(key);
    });

    // 5. Write each digit's keys after those of the earlier tiles.
    let before = look_back(status, tile);
    status.store(Tile(tile), PREFIX + before + u64::from(count));
    shifts.at(own_digit).set((in_all + before).wrapping_sub(in_tile.into()) as usize);
    block::sync();
    unroll!(i in 0..KEYS => if let place = i * DIGITS + thread::index() && keys.contains(Row(place)) {
        let key = sorted.at(place).get();
        out.set(Row(place) + shifts.at(digit(key, pass).into()).get(), key);
    });
}

/// `keys` in rising order.
#[cfg(not(target_arch = "nvptx64"))]
pub fn sort(keys: TensorView<u32, 1>) -> Result<Tensor<u32, 1>> {
    let (device, tiles) = (keys.device(), keys.shape()[0].div_ceil(TILE));
    let mut counts = device.zeros([4, DIGITS])?;
    device.launch(count_digits, (Blocks::resident().at_most(tiles), keys, counts.view_mut()))?;
    let by_digit = |pass: usize, keys: TensorView<u32, 1>| -> Result<Tensor<u32, 1>> {
        let (mut out, counts) =
            (device.unwritten(keys.shape())?, counts.view().select::<1>(0, pass)?);
        let (mut tickets, mut status) = (device.zeros([1])?, device.zeros([tiles, DIGITS])?);
        let (blocks, status) = (Blocks::exactly(tiles), status.view_mut().transposed());
        device.launch(
            sort_by_digit,
            (blocks, pass, keys, counts, out.view_mut(), tickets.view_mut(), status),
        )?;
        Ok(out)
    };
    (1..4).try_fold(by_digit(0, keys)?, |keys, pass| by_digit(pass, keys.view()))
}
