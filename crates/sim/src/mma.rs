//! `ldmatrix` and `mma.sync`. Each lane lays its registers out for the warp, waits for the others, and takes its
//! share of the result.

use crate::block::Caller;
use crate::hopper::{DEPTH, Format, dot, truncate};
use crate::thread::with_block_at;
use crate::{Address, Collective, WARP};
use bytemuck::{cast, pod_read_unaligned};

/// What a warp's lanes have laid out for one call.
#[derive(Clone, Default)]
struct Table {
    /// The 16 bytes that each lane has read.
    lines: [[u16; 8]; WARP],
    /// The rows of A, and the columns of B.
    operands: [Vec<[f64; DEPTH]>; 2],
}

/// A warp's tables. Calls use the two in turn, as a lane can be one call ahead of another.
#[derive(Clone, Default)]
pub(crate) struct Exchange {
    tables: [Table; 2],
    turns: [bool; WARP],
}

/// Has each lane `give` to a table, and then `take` from it. It orders no memory.
fn exchange(at: Caller, give: impl FnOnce(&mut Table, usize), take: impl FnOnce(&Table, usize)) {
    with_block_at(at, |block| {
        let (lane, warp) = (block.thread % WARP, &mut block.exchanges[block.thread / WARP]);
        warp.turns[lane] ^= true;
        give(&mut warp.tables[usize::from(warp.turns[lane])], lane);
        Ok(())
    });
    Collective::Shuffle { value: 0, from: 0 }.run(WARP, at);
    with_block_at(at, |block| {
        let (lane, warp) = (block.thread % WARP, &block.exchanges[block.thread / WARP]);
        take(&warp.tables[usize::from(warp.turns[lane])], lane);
        Ok(())
    });
}

/// This lane's word of four matrices of 8 by 8 halves, whose lines lie at each lane's `address`.
pub fn ldmatrix(address: u32, transpose: bool, at: Caller) -> [u32; 4] {
    let (mut line, mut words) = ([0u16; 8], [0; 4]);
    with_block_at(at, |block| {
        block.load(Address::shared(address), bytemuck::bytes_of_mut(&mut line), at)
    });
    let take = |table: &Table, lane: usize| {
        for (word, matrix) in words.iter_mut().zip(table.lines.chunks(8)) {
            let half = |k: usize| if transpose { matrix[k][lane / 4] } else { matrix[lane / 4][k] };
            *word = cast([half(lane % 4 * 2), half(lane % 4 * 2 + 1)]);
        }
    };
    exchange(at, |table, lane| table.lines[lane] = line, take);
    words
}

/// Calls `add` with the number and the new term of each of this lane's sums. The `operands` are the bytes of its
/// registers of A and of B, in `format` or else in `f64`.
fn products(
    format: Option<Format>,
    operands: [&[u8]; 2],
    at: Caller,
    mut add: impl FnMut(usize, f64),
) {
    let (size, register) = format.map_or((8, 8), |format| (format.size(), 4));
    let (per_register, lines) = (register / size, operands.map(|bytes| bytes.len() / register * 4));
    let give = |table: &mut Table, lane: usize| {
        for (which, pieces) in [4, 2].into_iter().enumerate() {
            let laid_out = &mut table.operands[which];
            laid_out.resize(laid_out.len().max(lines[which]), [0.0; DEPTH]);
            for (number, bytes) in operands[which].chunks(register).enumerate() {
                let (tile, piece) = (number / pieces, number % pieces);
                let line = &mut laid_out[tile * 4 * pieces + piece % (pieces / 2) * 8 + lane / 4];
                let k = piece / (pieces / 2) * 4 + lane % 4;
                // The order along the inner axis does not matter, as both operands have the same.
                (line[k], line[k + 8]) = match format {
                    None => (pod_read_unaligned(bytes), 0.0),
                    Some(format) => {
                        let bits: u32 = pod_read_unaligned(bytes);
                        (
                            format.value(bits),
                            if per_register == 2 { format.value(bits >> 16) } else { 0.0 },
                        )
                    }
                };
            }
        }
    };
    let take = |Table { operands: [a, b], .. }: &Table, lane: usize| {
        let mut number = 0;
        for a in a[..lines[0]].chunks(16) {
            for b in b[..lines[1]].chunks(8) {
                for place in 0..4 {
                    add(
                        number + place,
                        dot(&a[place / 2 * 8 + lane / 4], &b[lane % 4 * 2 + place % 2]),
                    );
                }
                number += 4;
            }
        }
    };
    exchange(at, give, take);
}

/// Adds a product to this lane's `sums`: in the tensor cores, or else `outside`.
pub fn multiply(format: Format, operands: [&[u8]; 2], sums: &mut [f32], outside: bool, at: Caller) {
    products(Some(format), operands, at, |number, term| {
        let sum = &mut sums[number];
        *sum = if outside { *sum + truncate(term) } else { truncate(f64::from(*sum) + term) };
    });
}

/// The same in `f64`.
pub fn multiply_f64(operands: [&[u8]; 2], sums: &mut [f64], at: Caller) {
    products(None, operands, at, |number, term| sums[number] += term);
}
