//! Kernels that print, and that panic with a message.

use super::structs::{Hit, Pixel};
use inbounds_device::prelude::*;

/// Its `assert!` stands in a constant and in a kernel.
const fn half(even: usize) -> usize {
    assert!(even.is_multiple_of(2), "it must be even");
    even / 2
}

/// Each of the first `threads` threads prints a line, and the first some more.
#[kernel(threads = half(64))]
pub fn talk(grid: Grid, threads: usize, x: f32) {
    const { assert!(half(4) == 2) };
    let me = grid.thread_index();
    if me < threads {
        println!("thread {me:02} has {:8.3}", x * me as f32);
    }
    if me == 0 {
        print!("{:?} ", (Row(1), Col(half(threads))));
        println!("{:?}", Hit { time: x, colour: Pixel([1, 2, 3]), flags: [0; 5] });
        eprintln!("a warning");
    }
}

/// Thread 3 panics in way number `way`.
#[kernel(threads = 32)]
pub fn complain(_: Grid, way: u32, x: f64) {
    if thread::index() == 3 {
        match way {
            0 => panic!("{x:e} is {}", if x < 0.0 { "negative" } else { "positive" }),
            1 => assert!(x > 0.0),
            2 => assert_eq!((way, x), (2, 1.5), "for way {way}"),
            3 => assert_ne!(way, 3),
            _ => panic!(),
        }
    }
}
