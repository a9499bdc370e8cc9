//! Runs the threads of one block, or of a pair: each warp in turn, from one barrier to the next.

use crate::block::Block;
use crate::thread::{self, BLOCK};
use crate::{Cause, Launch, Site, WARP};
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
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rendezvous {
    Cluster,
    Block,
    Warp,
    Shuffle {
        value: u32,
        from: usize,
    },
    /// The end of a phase of the memory barrier at this address.
    Phase {
        barrier: u32,
        parity: u32,
    },
}

/// Why a thread handed control back.
pub(crate) enum Stop {
    Wait(&'static Location<'static>, Rendezvous),
    Fault(&'static Location<'static>, Box<Cause>),
}

#[derive(Clone, Copy)]
enum State {
    /// Holds the answer to its last wait.
    Ready(u32),
    Waiting(&'static Location<'static>, Rendezvous),
    Returned,
}

type Outcome = Result<(), (Site, Cause)>;

struct Threads<'a> {
    coroutines: Vec<Coroutine<u32, Stop, (), DefaultStack>>,
    states: Vec<State>,
    checked: bool,
    kernel: PhantomData<&'a ()>,
}

impl State {
    fn rendezvous(&self) -> Option<Rendezvous> {
        if let Self::Waiting(_, rendezvous) = self { Some(*rendezvous) } else { None }
    }

    fn waits_for_phase(&self) -> bool {
        matches!(self, Self::Waiting(_, Rendezvous::Phase { .. }))
    }
}

/// Runs the threads of `kernel` as the block in `BLOCK`.
pub(crate) fn run_block(launch: &Launch, kernel: &(dyn Fn() + Sync)) -> Outcome {
    let (size, count) = (launch.threads, launch.threads * launch.cluster_size());
    let mut threads = Threads::new(count, launch.checked, kernel);
    loop {
        for warp in 0..count.div_ceil(WARP) {
            threads.run_warp(warp * WARP..count.min((warp + 1) * WARP))?;
        }
        if !(launch.paired && threads.end_phase_waits() || threads.release_barrier(size)?) {
            return threads.check_none_waits();
        }
    }
}

/// Gives this worker at least `count` stacks, or else frees those that it has.
pub(crate) fn reserve_stacks(count: usize) -> std::io::Result<()> {
    let mut stacks = STACKS.take();
    while stacks.len() < count {
        stacks.push(DefaultStack::new(STACK_BYTES)?);
    }
    STACKS.set(stacks);
    Ok(())
}

fn with_block(action: impl FnOnce(&mut Block)) {
    BLOCK.with_borrow_mut(|block| action(block.as_mut().expect("the launch has set the block")));
}

impl<'a> Threads<'a> {
    fn new(count: usize, checked: bool, kernel: &'a (dyn Fn() + Sync)) -> Self {
        let spawn = |_| {
            let stack =
                STACKS.with_borrow_mut(Vec::pop).expect("the launch has reserved the stacks");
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

    /// Readies the threads whose phase has ended, and says whether there were any.
    fn end_phase_waits(&mut self) -> bool {
        let mut any = false;
        with_block(|block| {
            for (thread, state) in self.states.iter_mut().enumerate() {
                if let Some(Rendezvous::Phase { barrier, parity }) = state.rendezvous()
                    && block.hopper.try_wait(thread, barrier, parity)
                {
                    (*state, any) = (State::Ready(0), true);
                }
            }
        });
        any
    }

    /// Lets one block of `size` threads, or else the pair, through a barrier. Says whether it could.
    fn release_barrier(&mut self, size: usize) -> Result<bool, (Site, Cause)> {
        let count = self.states.len();
        let blocks = (0..count).step_by(size).map(|start| (start..start + size, Rendezvous::Block));
        for (group, rendezvous) in blocks.chain([(0..count, Rendezvous::Cluster)]) {
            let states = &self.states[group.clone()];
            let is_there = |state: &State| state.rendezvous() == Some(rendezvous);
            let Some(first) = states.iter().position(is_there) else { continue };
            if states.iter().any(State::waits_for_phase) {
                continue;
            }
            self.check_all_meet(group.start + first, group.clone())?;
            with_block(|block| {
                let passed = &mut block.block_barriers[group.start / size..group.end / size];
                passed.iter_mut().for_each(|passed| *passed = passed.wrapping_add(1));
            });
            for state in self.states[group].iter_mut().filter(|state| is_there(state)) {
                *state = State::Ready(0);
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Reports a deadlock if a thread still waits for a phase, now that none can run.
    fn check_none_waits(&self) -> Outcome {
        let site = |(thread, state): (usize, &State)| match *state {
            State::Waiting(at, _) => Some(Site::at(at, thread)),
            _ => None,
        };
        let threads = || self.states.iter().enumerate();
        let Some(stuck) = threads().find(|(_, state)| state.waits_for_phase()).and_then(site)
        else {
            return Ok(());
        };
        let is_elsewhere = |other: &Site| (&other.file, other.line) != (&stuck.file, stuck.line);
        let other = threads().filter_map(site).find(is_elsewhere);
        Err((stuck, Cause::Deadlock { other }))
    }

    /// Runs `lanes` until each has returned, or waits for more than its warp.
    fn run_warp(&mut self, lanes: Range<usize>) -> Outcome {
        loop {
            for thread in lanes.clone() {
                self.resume(thread)?;
            }
            let waits_for_warp = |&thread: &usize| {
                matches!(
                    self.states[thread],
                    State::Waiting(_, Rendezvous::Warp | Rendezvous::Shuffle { .. })
                )
            };
            let Some(first) = lanes.clone().find(waits_for_warp) else { return Ok(()) };
            if self.states[lanes.clone()].iter().any(State::waits_for_phase) {
                return Ok(());
            }
            self.check_all_meet(first, lanes.clone())?;
            if let State::Waiting(_, Rendezvous::Warp) = self.states[first] {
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
            Ok(CoroutineResult::Yield(Stop::Wait(at, rendezvous))) => {
                State::Waiting(at, rendezvous)
            }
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
        let (State::Waiting(place, rendezvous), true) = (self.states[first], self.checked) else {
            return Ok(());
        };
        for absent in group {
            let waits_at = match self.states[absent] {
                State::Waiting(at, other)
                    if at == place && discriminant(&other) == discriminant(&rendezvous) =>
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
        if let State::Waiting(_, Rendezvous::Shuffle { value, .. }) = state {
            *offer = *value;
        }
    }
    for state in lanes {
        match *state {
            State::Waiting(_, Rendezvous::Warp) => *state = State::Ready(0),
            State::Waiting(_, Rendezvous::Shuffle { from, .. }) => {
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
