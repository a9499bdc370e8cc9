//! The arms of branches that a thread is in. Two threads at one barrier in a function can differ in these.

use crate::block::Caller;
use std::cell::Cell;
use std::panic::Location;

thread_local! {
    /// That of the running thread.
    pub(crate) static PATH: Cell<Path> = const { Cell::new(Path::START) };
}

#[derive(Clone, Copy)]
pub(crate) struct Path {
    pub(crate) hash: u64,
    pub(crate) innermost: Option<Caller>,
}

impl Path {
    pub(crate) const START: Self = Self { hash: 0, innermost: None };
}

/// Keeps the running thread in an arm while it lives. `#[kernel]` puts one in each arm of a kernel.
pub struct Arm {
    outside: Path,
}

impl Arm {
    /// Enters the arm at the caller's place.
    #[inline]
    #[track_caller]
    pub fn enter() -> Self {
        let (at, outside) = (Location::caller(), PATH.get());
        let place = u64::from(at.line()) << 32 | u64::from(at.column());
        let hash = (outside.hash.rotate_left(5) ^ place).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        PATH.set(Path { hash, innermost: Some(at) });
        Self { outside }
    }
}

impl Drop for Arm {
    #[inline]
    fn drop(&mut self) {
        PATH.set(self.outside);
    }
}
