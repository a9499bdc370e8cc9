//! Kernels that use atomics, rightly and wrongly. A comment such as `// [name]` marks a line that a test expects to be blamed.

use inbounds_device::AtomicElement;
use inbounds_device::atomic::{AtomicInteger, AtomicRef};
use inbounds_device::prelude::*;

/// Applies operation number `which` with `value`, and returns the old value.
fn arithmetic<T: AtomicElement>(place: AtomicRef<T>, which: usize, value: T) -> T {
    match which {
        0 => place.fetch_add(value, Relaxed),
        1 => place.fetch_min(value, Acquire),
        2 => place.fetch_max(value, Release),
        _ => place.swap(value, AcqRel),
    }
}

/// Applies each operation with all of `values`: to `global`, and through shared memory to `local`. `swapped` gets the
/// values that the swaps in `global` return.
#[kernel(threads = 64, instances(<u32>, <i32>, <f32>, <u64>, <i64>, <f64>))]
pub fn combine<T: AtomicElement>(
    values: View<T, Row>,
    global: AtomicView<T, Col>,
    local: AtomicView<T, Col>,
    swapped: TileMut<T, Row, Tile1<64>>,
    own: Shared<[T; 3]>,
) {
    if thread::index() < 3 {
        own.at(thread::index()).atomic().store(T::zeroed(), Relaxed);
    }
    block::sync();
    for cell in swapped.cells() {
        let value = values.get(cell.index());
        (0..3).for_each(|which| _ = arithmetic(own.at(which).atomic(), which, value));
        (0..4).for_each(|which| cell.set(arithmetic(global.atomic(Col(which)), which, value)));
    }
    block::sync();
    if let which @ 0..3 = thread::index() {
        arithmetic(local.atomic(Col(which)), which, own.at(which).atomic().load(Acquire));
    }
}

/// Takes the and, or and exclusive or of `values` into `out`, and in its last element counts them under a lock-free loop.
#[kernel(threads = 32, instances(<u32>, <i64>))]
pub fn bitwise<T: AtomicInteger + From<u8> + core::ops::Add<Output = T>>(
    grid: Grid,
    values: View<T, Row>,
    out: AtomicView<T, Col>,
) {
    for value in grid.share(values.shape().0).map(|i| values.get(Row(i))) {
        out.atomic(Col(0)).fetch_and(value, Relaxed);
        out.atomic(Col(1)).fetch_or(value, Relaxed);
        out.atomic(Col(2)).fetch_xor(value, Relaxed);
        out.atomic(Col(3)).update(AcqRel, |count| count + T::from(1));
    }
}

/// Block 0 writes `data` and raises a flag, and block 1 waits for that and copies the data's first half to its second.
/// Bit 0 of `ordered` makes the store a release, and bit 1 the load an acquire. Bits 2 and 3 add each side's barrier.
#[kernel(threads = 64)]
pub fn hand_over(_: Grid, ordered: u32, data: ScatterView<u32, Row>, flag: AtomicView<u32, Col>) {
    let (me, flag) = (thread::index(), flag.atomic(Col(0)));
    if block::index() == 0 {
        data.set(Row(me), 7 * me as u32); // [published]
        if ordered & 4 != 0 {
            block::sync();
        }
        match (me, ordered & 1) {
            (0, 0) => flag.store(1, Relaxed),
            (0, _) => flag.store(1, Release),
            _ => {}
        }
    } else {
        match (me, ordered & 2) {
            (0, 0) => _ = flag.wait_until(Relaxed, |flag| flag == 1),
            (0, _) => _ = flag.wait_until(Acquire, |flag| flag == 1),
            _ => {}
        }
        if ordered & 8 != 0 {
            block::sync();
        }
        data.set(Row(64 + me), data.get(Row(me))); // [taken in]
    }
}

/// Each block writes its number, waits until `expected` have (with 0, all), and then sums all the numbers into `sums`.
#[kernel(threads = 32)]
pub fn meet(
    _: Grid,
    expected: u32,
    numbers: ScatterView<u32, Row>,
    sums: ScatterView<u32, Row>,
    counter: AtomicView<u32, Col>,
) {
    if thread::index() == 0 {
        numbers.set(Row(block::index()), block::index() as u32);
        counter.atomic(Col(0)).fetch_add(1, Release);
        let expected = if expected == 0 { block::count() as u32 } else { expected };
        while counter.atomic(Col(0)).load(Acquire) < expected {} // [meeting]
        sums.set(
            Row(block::index()),
            (0..block::count()).map(|other| numbers.get(Row(other))).sum(),
        );
    }
}

/// Each thread adds its index to `total`, by a plain read and write under a lock.
#[kernel(threads = 32)]
pub fn locked(grid: Grid, total: ScatterView<u64, Row>, lock: AtomicView<u32, Row>) {
    while lock.atomic(Row(0)).compare_exchange(0, 1, Acquire).is_err() {}
    total.set(Row(0), total.get(Row(0)) + grid.thread_index() as u64);
    lock.atomic(Row(0)).store(0, Release);
}

/// Thread 0 waits for a flag in shared memory that thread `setter` raises, and copies out what that has written.
#[kernel(threads = 64)]
pub fn wait_in_block(setter: usize, out: TileMut<u32, Row>, flag: Shared<u32>, value: Shared<u32>) {
    if thread::index() == 0 {
        flag.set(0);
    }
    block::sync();
    if thread::index() == 0 {
        while flag.atomic().load(Acquire) == 0 {} // [poll]
        out.set(Row(0), value.get());
    } else if thread::index() == setter {
        value.set(42);
        flag.atomic().store(1, Release);
    }
}

/// Block 0 waits for a flag that block 1 raises, unless `index` makes it fault first.
#[kernel(threads = 32)]
pub fn wait_for_faulty(_: Grid, index: usize, flags: AtomicView<u32, Row>) {
    match block::index() {
        0 => _ = flags.atomic(Row(0)).wait_until(Acquire, |flag| flag == 1),
        _ => flags.store(Row(index), 1),
    }
}

/// `out[places[i]] = i`.
#[kernel(threads = 32)]
pub fn scatter(places: TileView<u32, Row, Tile1<32>>, out: ScatterView<u8, Col>) {
    for cell in places.cells() {
        out.set(Col(cell.get() as usize), cell.index().0 as u8); // [scatter]
    }
}

/// One thread takes the largest of `x` by atomics that change nothing after the first.
#[kernel(threads = 1024)]
pub fn idle_maximum(_: Grid, x: View<u32, Row>, largest: AtomicView<u32, Col>) {
    if thread::index() == 0 {
        (0..x.shape().0).for_each(|i| _ = largest.atomic(Col(0)).fetch_max(x.get(Row(i)), Relaxed));
    }
}
