//! Runs the threads of one block, or of a pair: each warp in turn, from one barrier to the next.

use crate::block::{Block, Caller};
use crate::path::{PATH, Path};
use crate::thread::{self, BLOCK};
use crate::{Cause, Collective, Launch, Site, Subject, WARP};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::discriminant;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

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
    /// Its group of so many lanes.
    Lanes(u8, Collective),
    /// The end of a phase of the memory barrier at this address.
    Phase {
        barrier: u32,
        parity: u32,
    },
    /// No one: it lets the others run.
    NextTurn,
}

impl Rendezvous {
    fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::Lanes(size, own), Self::Lanes(other_size, other)) => {
                size == other_size && discriminant(&own) == discriminant(&other)
            }
            _ => self == other,
        }
    }
}

/// Why a thread handed control back.
pub(crate) enum Stop {
    Wait(Caller, Rendezvous),
    Fault(Caller, Box<Cause>),
}

/// Waits at the kernel's line `at`, and returns the answer.
pub(crate) fn suspend_at(at: Caller, rendezvous: Rendezvous) -> u32 {
    thread::suspend(Stop::Wait(at, rendezvous))
}

#[derive(Clone, Copy)]
enum State {
    /// Holds the answer to its last wait.
    Ready(u32),
    Waiting(Caller, Rendezvous),
    Returned,
}

type Outcome<T = ()> = Result<T, (Site, Cause)>;

/// The threads of the block in `BLOCK`, which must be set for each call and for the drop.
pub(crate) struct Threads<'a> {
    coroutines: Vec<Coroutine<u32, Stop, (), DefaultStack>>,
    states: Vec<State>,
    paths: Vec<Path>,
    /// The threads in one block.
    size: usize,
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

    /// Whether it can go on with no barrier, and so may still come to one.
    fn is_under_way(&self) -> bool {
        self.waits_for_phase()
            || matches!(self, Self::Ready(_) | Self::Waiting(_, Rendezvous::NextTurn))
    }
}

/// Gives this worker at least `count` spare stacks, or else frees those that it has.
pub(crate) fn reserve_stacks(count: usize) -> std::io::Result<()> {
    let mut stacks = STACKS.take();
    while stacks.len() < count {
        stacks.push(DefaultStack::new(STACK_BYTES)?);
    }
    STACKS.set(stacks);
    Ok(())
}

/// Frees this worker's spare stacks, but for `count`.
pub(crate) fn keep_stacks(count: usize) {
    STACKS.with_borrow_mut(|stacks| stacks.truncate(count));
}

fn with_block(action: impl FnOnce(&mut Block)) {
    BLOCK.with_borrow_mut(|block| {
        action(block.as_deref_mut().expect("the launch has set the block"))
    });
}

impl<'a> Threads<'a> {
    /// # Safety
    /// The result must be dropped, and not leaked.
    pub(crate) unsafe fn new(launch: &Launch, kernel: &'a (dyn Fn() + Sync)) -> Self {
        let spawn = |_| {
            let stack =
                STACKS.with_borrow_mut(Vec::pop).expect("the launch has reserved the stacks");
            // SAFETY: the body borrows only `kernel`, for `'a`. The coroutine never leaves
            // `Threads<'a>`, whose `drop` finishes it.
            unsafe {
                Coroutine::with_stack_unchecked(stack, move |suspender, _| {
                    thread::enter(suspender, kernel)
                })
            }
        };
        let count = launch.threads * launch.cluster_size();
        Self {
            coroutines: (0..count).map(spawn).collect(),
            states: vec![State::Ready(0); count],
            paths: vec![Path::START; count],
            size: launch.threads,
            checked: launch.checked,
            kernel: PhantomData,
        }
    }

    /// Runs each thread up to its next wait for more than its warp. Says whether all have returned.
    pub(crate) fn take_turn(&mut self) -> Outcome<bool> {
        let count = self.states.len();
        for first in (0..count).step_by(WARP) {
            self.run_warp(first..first + WARP)?;
        }
        let mut goes_on = count > self.size && self.end_phase_waits() || self.release_barrier()?;
        for state in &mut self.states {
            if let State::Waiting(_, Rendezvous::NextTurn) = state {
                (*state, goes_on) = (State::Ready(0), true);
            }
        }
        if goes_on { Ok(false) } else { self.check_none_waits().map(|()| true) }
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

    /// Lets one block, or else the pair, through a barrier. Says whether it could.
    fn release_barrier(&mut self) -> Outcome<bool> {
        let (count, size) = (self.states.len(), self.size);
        let blocks = (0..count).step_by(size).map(|start| (start..start + size, Rendezvous::Block));
        for (group, rendezvous) in blocks.chain([(0..count, Rendezvous::Cluster)]) {
            let states = &self.states[group.clone()];
            let is_there = |state: &State| state.rendezvous() == Some(rendezvous);
            let Some(first) = states.iter().position(is_there) else { continue };
            if states.iter().any(State::is_under_way) {
                continue;
            }
            self.check_all_meet(group.start + first, group.clone())?;
            with_block(|block| block.pass_barrier(group.clone(), true));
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
            // The narrowest groups go first, as their lanes may then come to a wider one's call.
            let can_meet = |first: usize| {
                let Rendezvous::Lanes(size, _) = self.states[first].rendezvous()? else {
                    return None;
                };
                let start = first & !(usize::from(size) - 1);
                Some((first, start..start + usize::from(size)))
            };
            let mut next: Option<(usize, Range<usize>)> = None;
            for (first, group) in lanes.clone().filter_map(can_meet) {
                if next.as_ref().is_none_or(|(_, chosen)| group.len() < chosen.len())
                    && !self.states[group.clone()].iter().any(State::is_under_way)
                {
                    next = Some((first, group));
                }
            }
            let Some((first, group)) = next else { return Ok(()) };
            self.check_all_meet(first, group.clone())?;
            if let State::Waiting(_, Rendezvous::Lanes(_, Collective::Sync)) = self.states[first] {
                with_block(|block| block.pass_barrier(group.clone(), false));
            }
            release_lanes(&mut self.states[group.clone()], group.start);
        }
    }

    fn resume(&mut self, thread: usize) -> Outcome {
        let State::Ready(answer) = self.states[thread] else { return Ok(()) };
        with_block(|block| block.thread = thread);
        PATH.set(self.paths[thread]);
        let coroutine = &mut self.coroutines[thread];
        self.states[thread] = match catch_unwind(AssertUnwindSafe(|| coroutine.resume(answer))) {
            Ok(CoroutineResult::Return(())) => {
                with_block(|block| block.commons.watch.progress());
                State::Returned
            }
            Ok(CoroutineResult::Yield(Stop::Wait(at, rendezvous))) => {
                State::Waiting(at, rendezvous)
            }
            Ok(CoroutineResult::Yield(Stop::Fault(at, cause))) => {
                return Err((Site::at(at, thread), *cause));
            }
            Err(payload) => {
                let cause = Cause::Panic { message: panic_message(&*payload) };
                with_block(|block| block.blamed.set(Subject::Nothing));
                return Err((thread::take_panic_site(thread), cause));
            }
        };
        self.paths[thread] = PATH.get();
        Ok(())
    }

    /// With checking on, requires all of `group` to wait where thread `first` does, and in the same arms.
    fn check_all_meet(&self, first: usize, group: Range<usize>) -> Outcome {
        let (State::Waiting(place, rendezvous), true) = (self.states[first], self.checked) else {
            return Ok(());
        };
        for absent in group {
            let (waits_at, branch) = match self.states[absent] {
                State::Waiting(at, other) if at == place && rendezvous.meets(other) => {
                    // A pair's roles each end in its barrier.
                    if self.paths[absent].hash == self.paths[first].hash
                        || other == Rendezvous::Cluster
                    {
                        continue;
                    }
                    let arm = |thread: usize| Some(Site::at(self.paths[thread].innermost?, thread));
                    let inner =
                        [first, absent].into_iter().filter_map(arm).max_by_key(|arm| arm.line);
                    (Some(Site::at(at, absent)), inner)
                }
                State::Waiting(at, _) => (Some(Site::at(at, absent)), None),
                State::Ready(_) | State::Returned => (None, None),
            };
            let cause = Cause::DivergentBarrier { absent, waits_at, branch };
            return Err((Site::at(place, first), cause));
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

/// Readies those of a group, from thread `first` on, that wait for lanes, each with its answer.
fn release_lanes(group: &mut [State], first: usize) {
    let mut offers = [0; WARP];
    let offers = &mut offers[..group.len()];
    for (offer, state) in offers.iter_mut().zip(&*group) {
        if let State::Waiting(_, Rendezvous::Lanes(_, collective)) = state {
            *offer = collective.offer();
        }
    }
    for state in group {
        if let State::Waiting(_, Rendezvous::Lanes(_, collective)) = *state {
            *state = State::Ready(collective.answer(offers, first));
        }
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> Option<String> {
    let literal = payload.downcast_ref::<&str>().map(|text| (*text).to_owned());
    literal.or_else(|| payload.downcast_ref::<String>().cloned())
}
