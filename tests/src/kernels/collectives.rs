//! Kernels that vote, shuffle, reduce and scan.

use inbounds_device::prelude::*;

/// Each thread writes a row of answers about its group of `N`. Odd groups work only if `all_groups`.
#[kernel(threads = 64, instances(<1>, <4>, <32>))]
pub fn in_groups<const N: usize>(
    all_groups: bool,
    x: View<u32, Row>,
    out: TileMut<u32, (Row, Col), Tile2<64, WHOLE>>,
    places: Shared<[u32; 64]>,
) {
    let (group, me) = (warp::Group::<N>, thread::index());
    if group.index() % 2 == 1 && !all_groups {
        return;
    }
    let value = x.get(Row(me));
    places.at(me).set(value);
    group.sync();
    let scan = group.scan(value, |a, b| a + b);
    let answers = [
        group.ballot(value % 2 == 1),
        group.any(value == 3).into(),
        group.all(value > 0).into(),
        group.match_any(value),
        group.match_any((37 * value) as u8),
        group.match_any((value.is_multiple_of(2), u64::from(value / 4) << 40)),
        group.shuffle(value, 34),
        group.shuffle_xor(value, 3),
        group.shuffle_up(value, 3).unwrap_or(99),
        group.shuffle_down(value, 3).unwrap_or(99),
        group.reduce(value, u32::max),
        scan.exclusive.unwrap_or(99),
        scan.inclusive,
        scan.total,
        places.at(me ^ (N - 1)).get(),
    ];
    out.at(Row(me)).set_first(answers);
}

/// A map `x -> a x + b` is the pair `(a, b)`. Composing them does not commute.
pub fn compose((a, b): (u32, u64), (c, d): (u32, u64)) -> (u32, u64) {
    (a.wrapping_mul(c), b.wrapping_mul(c.into()).wrapping_add(d) % (1 << 32))
}

/// Each thread writes its part of a scan of maps, the place of the largest `x`, the sums of `x` and of its squares, and
/// the first `x`.
#[kernel(threads = 96)]
pub fn in_block(
    x: View<u32, Row>,
    out: TileMut<u64, (Row, Col), Tile2<96, WHOLE>>,
    maps: Shared<[(u32, u64); 3]>,
    places: Shared<[(f32, usize); 3]>,
    sums: Shared<[[u64; 2]; 3]>,
    first: Shared<(bool, u16)>,
) {
    let (me, value) = (thread::index(), x.get(Row(thread::index())));
    let scan = block::scan((2 * value + 1, me as u64), compose, maps);
    let (_, place) = block::reduce((value as f32, me), |a, b| if a > b { a } else { b }, places);
    let [sum, squares] = block::reduce(
        [value, value * value].map(u64::from),
        |a, b| [a[0] + b[0], a[1] + b[1]],
        sums,
    );
    let (is_odd, first) = block::broadcast(|| (value % 2 == 1, value as u16), first);
    let before = scan.exclusive.map_or(u64::MAX, |map| map.1);
    out.at(Row(me)).set_first([
        before,
        scan.inclusive.1,
        scan.total.1,
        place as u64,
        sum,
        squares,
        is_odd.into(),
        first.into(),
    ]);
}
