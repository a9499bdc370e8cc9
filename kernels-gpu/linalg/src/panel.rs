//! A panel of a large matrix, factored in the shared memory of a *team* of blocks.
//!
//! Each member holds some of the rows, which stay where they are while their *positions* follow the swaps. In each step the
//! members [mail](super::mail) one another their best rows, and all choose the same.

use super::mail::{Mailbox, Member, Round, Slot, Word};
use super::pivot::{INELIGIBLE, PivotKey, argmax, pivot_key};
use super::scalar::{Bits, Divisor, Scalar};
use super::{Batch, N, Step};

use inbounds_device::atomic::{Acquire, Release};
use inbounds_device::loops::{below, every, share};
use inbounds_device::prelude::*;

/// Those of a member.
pub const THREADS: usize = 256;
/// The most columns: one for each lane.
pub const WIDTH: usize = warp::SIZE;
/// A member's slots in the mail: one for each column, its candidate, and its sign that it has loaded its rows.
pub const SLOTS: usize = WIDTH + 2;
/// The most rows of a member.
pub const MOST_HELD: usize = 1 << PLACE_BITS;

/// A tag packs a row's position above these bits. In them is its place in its member, or else that member.
const PLACE_BITS: u32 = 12;
const WARPS: usize = THREADS / warp::SIZE;
/// The columns that a thread updates at once, and the rows that it loads.
const BURST: usize = 8;

/// From row to row in shared memory: an odd number against bank conflicts, with padding for the last burst's overrun.
#[inline(always)]
pub fn pitch(width: usize) -> usize {
    if width > 1 { (width + BURST - 1) | 1 } else { 1 }
}

/// A row that could be the pivot.
#[derive(Clone, Copy)]
struct Candidate<K> {
    key: K,
    tag: u32,
}

impl<K: Bits> Candidate<K> {
    #[inline(always)]
    fn none() -> Self {
        Self { key: K::zeroed(), tag: INELIGIBLE }
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        if other.key > self.key || other.key == self.key && other.tag < self.tag {
            other
        } else {
            self
        }
    }

    #[inline(always)]
    fn of_warp(self) -> Self {
        let (key, tag) = argmax::<K, { warp::SIZE }, 1>([self.key], [self.tag]);
        Self { key, tag }
    }

    #[inline(always)]
    fn place(self) -> usize {
        self.tag as usize % MOST_HELD
    }
}

/// Factors each of `panels`, which start on the diagonal after so many steps are `done`, and swaps rows only within them.
///
/// A matrix has a `team` of blocks, which must all run at once, each with up to `held` rows. `stage` has a [`pitch`] for each of
/// those, and `positions` a place. `mail` is zero before a matrix's first panel, and may be empty for a team of one.
#[kernel(threads = THREADS, blocks_per_sm = 1, dependent_launch, instances(<f32>, <f64>, <Complex<f32>>, <Complex<f64>>))]
pub fn lu_panel<T: Scalar>(
    _grid: Grid,
    done: u32,
    team: u32,
    held: u32,
    panels: ScatterView<T, (Batch, N, Step)>,
    pivots: ScatterView<i32, (Batch, Step)>,
    info: ScatterView<i32, Batch>,
    mail: AtomicView<u64, (Batch, Round, Member, Slot, Word)>,
    stage: SharedSlice<T>,
    positions: SharedSlice<u32>,
    of_warps: Shared<[(PivotKey<T>, u32); WARPS]>,
    pivot_row: Shared<[T; WIDTH]>,
    pivot_position: Shared<u32>,
) {
    let (matrix, member) = (block::index() as u32 / team, block::index() as u32 % team);
    let (matrix, member, top) = (Batch(matrix as usize), member as usize, (member * held) as usize);
    let (panel, mail) = (panels.at(matrix), mail.at(matrix));
    let (N(height), Step(width)) = panel.shape();
    assert!(width <= WIDTH && held as usize <= MOST_HELD && height < 1 << (31 - PLACE_BITS));
    let (rows, pitch) = (height.saturating_sub(top).min(held as usize), pitch(width) as u32);
    let place = |row: usize, col: usize| (row as u32 * pitch + col as u32) as usize;
    let candidate = |row: usize, position: u32, value: T| {
        let tag = position << PLACE_BITS | row as u32;
        Candidate { key: pivot_key(value, tag), tag }
    };
    let has_loaded = |member| mail.atomic((Round(0), Member(member), Slot(WIDTH + 1), Word(0)));

    // 1. Load this member's rows, with a lane for each column.
    for first in every(warp::index() * 4 * BURST, WARPS * 4 * BURST, rows) {
        let values =
            panel.line::<N>((N(top + first), Step(warp::lane())), 0).get_first::<{ 4 * BURST }>();
        let count = if warp::lane() < width { (rows - first).min(4 * BURST) } else { 0 };
        let column = stage.runs::<1>(place(first, warp::lane()), pitch as usize, count);
        unroll!(i in 0..4 * BURST => if i < column.len() { column.at(i).at(0).set(values[i]) });
    }
    block::sync();
    if team > 1 && thread::index() == THREADS - 1 {
        has_loaded(member).store(u64::from(done) + 1, Release);
    }
    let (mut best, mut first_zero) = (Candidate::none(), 0);
    for row in share(rows) {
        every(width, 1, pitch as usize).for_each(|col| stage.at(place(row, col)).set(T::ZERO));
        positions.at(row).set((top + row) as u32);
        best = best.or(candidate(row, (top + row) as u32, stage.at(place(row, 0)).get()));
    }

    for col in below(width) {
        // 2. Pivot search: in each warp, and then by the first among the warps and among the members.
        let Candidate { key, tag } = best.of_warp();
        if warp::lane() == 0 {
            of_warps.at(warp::index()).set((key, tag));
        }
        block::sync();
        if warp::index() == 0 {
            let (key, tag) = of_warps.at(warp::lane() % WARPS).get();
            let (mut best, mut entry) = (Candidate { key, tag }.of_warp(), T::ZERO);
            if best.tag != INELIGIBLE && warp::lane() < width {
                entry = stage.at(place(best.place(), warp::lane())).get();
            }
            if team > 1 {
                let mailbox =
                    Mailbox { slots: mail.at(Round(col % 2)), stamp: done + col as u32 + 1 };
                (best, entry) = agree(mailbox, [member, team as usize], best, entry);
            }
            // The row is rotated, so that it starts after the pivot and ends with it.
            pivot_row.at((warp::lane() + WIDTH - 1 - col % WIDTH) % WIDTH).set(entry);
            if warp::lane() == 0 {
                pivot_position.set(best.tag >> PLACE_BITS);
            }
        }
        block::sync();

        // 3. Swap by exchanging positions, scale the column, and apply the rank-1 update to the rest of the panel.
        let (step, chosen, pivot) =
            (col as u32, pivot_position.get(), pivot_row.at(WIDTH - 1).get());
        if member == 0 && thread::index() == THREADS - 1 {
            pivots.set((matrix, Step(col)), (done + chosen + 1) as i32);
        }
        if first_zero == 0 && pivot == T::ZERO {
            first_zero = done + step + 1;
        }
        let divisor = Divisor::new(pivot);
        best = Candidate::none();
        for row in share(rows) {
            let (old, own) = (positions.at(row).get(), stage.at(place(row, col)));
            let position = if old == chosen {
                step
            } else if old == step {
                chosen
            } else {
                old
            };
            positions.at(row).set(position);
            if position <= step {
                continue;
            }
            let factor = divisor.divide(own.get());
            own.set(factor);
            for first in every(0, BURST, width - col - 1).map(|first| first % WIDTH / BURST * BURST)
            {
                let run = stage.runs::<1>(place(row, col + 1 + first), 1, BURST).first(BURST);
                let above =
                    [0, BURST / 2].map(|half| pivot_row.get_vector::<{ BURST / 2 }>(first + half));
                let (above, mut values) = (above.as_flattened(), [T::ZERO; BURST]);
                unroll!(i in 0..BURST => values[i] = run.at(i).at(0).get().sub_product(factor, above[i]));
                unroll!(i in 0..BURST => run.at(i).at(0).set(values[i]));
                if first == 0 {
                    best = best.or(candidate(row, position, values[0]));
                }
            }
        }
    }

    // 4. Once no member has yet to read them, write the rows to their positions.
    for other in share(if team > 1 { team as usize } else { 0 }) {
        has_loaded(other).wait_until(Acquire, |stamp| stamp == u64::from(done) + 1);
    }
    block::sync();
    for first in
        every(warp::index() * BURST, WARPS * BURST, if warp::lane() < width { rows } else { 0 })
    {
        let mut moves = [(0, T::ZERO); BURST];
        unroll!(i in 0..BURST => {
            let row = (first + i).min(rows - 1);
            moves[i] = (positions.at(row).get(), stage.at(place(row, warp::lane())).get());
        });
        unroll!(i in 0..BURST => if first + i < rows {
            panel.set((N(moves[i].0 as usize), Step(warp::lane())), moves[i].1);
        });
    }
    if member == 0
        && thread::index() == 0
        && (done == 0 || first_zero != 0 && info.get(matrix) == 0)
    {
        info.set(matrix, first_zero as i32);
    }
}

/// The team's best candidate and this lane's entry of its row, from those of this `member`. A whole warp calls it.
#[inline(always)]
fn agree<T: Scalar>(
    mailbox: Mailbox,
    [member, team]: [usize; 2],
    own: Candidate<PivotKey<T>>,
    entry: T,
) -> (Candidate<PivotKey<T>>, T) {
    if warp::lane() == 0 {
        let tag = if own.tag == INELIGIBLE {
            own.tag
        } else {
            own.tag - own.place() as u32 + member as u32
        };
        let mut words = [0, 0, tag];
        bytemuck::bytes_of_mut(&mut words)[..size_of_val(&own.key)]
            .copy_from_slice(bytemuck::bytes_of(&own.key));
        mailbox.send(member, WIDTH, words);
    }
    mailbox.send(member, warp::lane(), entry);
    let mut best = Candidate::none();
    for other in every(warp::lane(), warp::SIZE, team) {
        let words: [u32; 3] = mailbox.receive(other, WIDTH);
        let key =
            bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&words)[..size_of_val(&own.key)]);
        best = best.or(Candidate { key, tag: words[2] });
    }
    let best = best.of_warp();
    (best, mailbox.receive(best.place(), warp::lane()))
}
