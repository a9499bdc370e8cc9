//! Runs the threads of one block: each warp in turn, from one barrier to the next.

use crate::block::Block;
use crate::thread::{self, BLOCK};
use crate::{Cause, Site, WARP};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::discriminant;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};

/// Only the pages that a thread touches take memory.
const STACK_BYTES: usize = 1 << 20;

thread_local! {
    /// A new stack costs 500 times a reused one.
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Who a thread waits for, and why.
#[derive(Clone, Copy)]
pub(crate) enum Meeting {
    Block,
    Warp,
    Shuffle { value: u32, from: usize },
}

/// Why a thread handed control back.
pub(crate) enum Stop {
    Wait(&'static Location<'static>, Meeting),
    Fault(&'static Location<'static>, Box<Cause>),
}

#[derive(Clone, Copy)]
enum State {
    /// Holds the answer to its last wait.
    Ready(u32),
    Waiting(&'static Location<'static>, Meeting),
    Returned,
}

type Outcome = Result<(), (Site, Cause)>;

struct Threads<'a> {
    coroutines: Vec<Coroutine<u32, Stop, (), DefaultStack>>,
    states: Vec<State>,
    checked: bool,
    kernel: PhantomData<&'a ()>,
}

/// Runs `count` threads of `kernel` as the block in `BLOCK`.
pub(crate) fn run_block(count: usize, checked: bool, kernel: &(dyn Fn() + Sync)) -> Outcome {
    let mut threads = Threads::new(count, checked, kernel);
    loop {
        for warp in 0..count.div_ceil(WARP) {
            threads.run_warp(warp * WARP..count.min((warp + 1) * WARP))?;
        }
        let is_waiting = |state: &State| matches!(state, State::Waiting(..));
        let Some(first) = threads.states.iter().position(is_waiting) else { return Ok(()) };
        threads.check_all_meet(first, 0..count)?;
        with_block(|block| block.block_barriers = block.block_barriers.wrapping_add(1));
        for state in threads.states.iter_mut().filter(|state| is_waiting(state)) {
            *state = State::Ready(0);
        }
    }
}

fn with_block(action: impl FnOnce(&mut Block)) {
    BLOCK.with_borrow_mut(|block| action(block.as_mut().expect("the launch has set the block")));
}

impl<'a> Threads<'a> {
    fn new(count: usize, checked: bool, kernel: &'a (dyn Fn() + Sync)) -> Self {
        let spawn = |_| {
            let stack = STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
                DefaultStack::new(STACK_BYTES).expect("no memory for a simulated thread's stack")
            });
            // SAFETY: the body borrows only `kernel`, for `'a`. The coroutine never leaves
            // `Threads<'a>`, whose `drop` finishes it, and `run_block` does not leak that.
            unsafe {
                Coroutine::with_stack_unchecked(stack, move |suspender, _| {
                    thread::enter(suspender, kernel)
                })
            }
        };
        let coroutines = (0..count).map(spawn).collect();
        Self { coroutines, states: vec![State::Ready(0); count], checked, kernel: PhantomData }
    }

    /// Runs `lanes` until each has returned or waits for the block.
    fn run_warp(&mut self, lanes: Range<usize>) -> Outcome {
        loop {
            for thread in lanes.clone() {
                self.resume(thread)?;
            }
            let waits_for_warp = |&thread: &usize| {
                matches!(
                    self.states[thread],
                    State::Waiting(_, Meeting::Warp | Meeting::Shuffle { .. })
                )
            };
            let Some(first) = lanes.clone().find(waits_for_warp) else { return Ok(()) };
            self.check_all_meet(first, lanes.clone())?;
            if let State::Waiting(_, Meeting::Warp) = self.states[first] {
                with_block(|block| {
                    let passed = &mut block.warp_barriers[first / WARP];
                    *passed = passed.wrapping_add(1);
                });
            }
            release_warp(&mut self.states[lanes.clone()]);
        }
    }

    fn resume(&mut self, thread: usize) -> Outcome {
        let State::Ready(answer) = self.states[thread] else { return Ok(()) };
        with_block(|block| block.thread = thread);
        let coroutine = &mut self.coroutines[thread];
        self.states[thread] = match catch_unwind(AssertUnwindSafe(|| coroutine.resume(answer))) {
            Ok(CoroutineResult::Return(())) => State::Returned,
            Ok(CoroutineResult::Yield(Stop::Wait(at, meeting))) => State::Waiting(at, meeting),
            Ok(CoroutineResult::Yield(Stop::Fault(at, cause))) => {
                return Err((Site::at(at, thread), *cause));
            }
            Err(payload) => {
                let cause = Cause::Panic { message: panic_message(&*payload) };
                return Err((thread::take_panic_site(thread), cause));
            }
        };
        Ok(())
    }

    /// With checking on, requires all of `group` to wait where thread `first` does.
    fn check_all_meet(&self, first: usize, group: Range<usize>) -> Outcome {
        let (State::Waiting(place, meeting), true) = (self.states[first], self.checked) else {
            return Ok(());
        };
        for absent in group {
            let waits_at = match self.states[absent] {
                State::Waiting(at, other)
                    if at == place && discriminant(&other) == discriminant(&meeting) =>
                {
                    continue;
                }
                State::Waiting(at, _) => Some(Site::at(at, absent)),
                State::Ready(_) | State::Returned => None,
            };
            return Err((Site::at(place, first), Cause::DivergentBarrier { absent, waits_at }));
        }
        Ok(())
    }
}

impl Drop for Threads<'_> {
    fn drop(&mut self) {
        for mut coroutine in self.coroutines.drain(..) {
            coroutine.force_unwind();
            STACKS.with_borrow_mut(|stacks| stacks.push(coroutine.into_stack()));
        }
    }
}

/// Readies the lanes that wait for their warp, each with the value that it asked for.
fn release_warp(lanes: &mut [State]) {
    let mut offered = [0; WARP];
    for (offer, state) in offered.iter_mut().zip(&*lanes) {
        if let State::Waiting(_, Meeting::Shuffle { value, .. }) = state {
            *offer = *value;
        }
    }
    for state in lanes {
        match *state {
            State::Waiting(_, Meeting::Warp) => *state = State::Ready(0),
            State::Waiting(_, Meeting::Shuffle { from, .. }) => {
                *state = State::Ready(offered[from % WARP]);
            }
            _ => {}
        }
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> Option<String> {
    let literal = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
    literal.or_else(|| payload.downcast_ref::<String>().cloned())
}
