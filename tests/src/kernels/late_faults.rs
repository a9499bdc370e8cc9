//! Mistakes that hide in functions and destructors. A comment such as `// [name]` marks a line that a test expects to be blamed.

use inbounds_device::prelude::*;

fn wait() {
    block::sync(); // [barrier in a function]
}

fn rotate(value: u32) -> u32 {
    warp::shuffle(value, warp::lane() + 1) // [shuffle in a function]
}

/// Calls one of those from two places, by mistake number `mistake`, or else from one.
#[kernel(threads = 64)]
#[allow(clippy::if_same_then_else, reason = "that is the mistake")]
pub fn two_ways(_: Grid, mistake: u32) {
    let is_even = thread::index().is_multiple_of(2);
    match mistake {
        0 if is_even => wait(),
        0 => wait(), // [other arm]
        1 => _ = if is_even { rotate(1) } else { rotate(2) },
        2 => {
            if is_even {
                return wait();
            }
            wait();
        }
        _ => {
            let value = if is_even { 1 } else { 2 };
            (0..rotate(value)).for_each(|_| ());
            wait();
        }
    }
}

/// Writes outside its view and inside it, and waits, as it is dropped.
struct Guard<'a>(ViewMut<'a, f32, Row>, Shared<'a, [f32; 4]>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(Row(usize::MAX), self.1.at(usize::MAX).get());
        self.0.window(Row(1 << 40), Row(1)).set(Row(0), 1.0);
        self.0.set(Row(0), 1.0);
        block::sync();
    }
}

/// Every thread holds a guard while thread 5 faults, or if `panics` panics.
#[kernel(threads = 32)]
pub fn guarded(panics: bool, out: TileMut<f32, Row>, shared: Shared<[f32; 4]>) {
    let guard = Guard(*out, shared);
    block::sync();
    if thread::index() == 5 {
        assert!(!panics, "the first fault");
        out.set(Row(100), 1.0); // [first fault]
    }
    block::sync();
    core::mem::forget(guard);
}

/// Reads one column too far in `b`.
#[kernel(threads = 32)]
pub fn add_shifted(
    a: View<f32, (Row, Col)>,
    b: View<f32, (Row, Col)>,
    out: TileMut<f32, (Row, Col)>,
) {
    for cell in out.cells() {
        let (i, j) = cell.index();
        cell.set(a.get((i, j)) + b.get((i, j + 1)));
    }
}

/// Makes a mistake with one element of the array that `which` chooses.
#[kernel(threads = 32)]
pub fn one_element(
    which: u32,
    x: View<f32, (Row, Col)>,
    out: TileMut<f32, (Row, Col)>,
    line: SharedSlice<[u16; 3]>,
    square: Shared<[Padded<[f64; 5]>; 4]>,
    tile: Shared<[[f32; 4]; 8]>,
) {
    match which {
        0 => out.set((Row(2), Col(1)), 1.0),
        1 => _ = line.at(6).at(2).get(),
        2 => square.at(3).at(4).set(1.0),
        3 => _ = square.at(1).at(2).fetch_add(1.0),
        _ => {
            let mut stream = pipeline::TileStream::<_, _, 4, 32>::new(x);
            stream.copy_next(tile);
            stream.copy_next(tile); // [second copy]
        }
    }
}
