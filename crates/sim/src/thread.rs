//! What a simulated thread can do. Each function panics outside a launch.

use crate::block::Block;
use crate::race::Kind;
use crate::scheduler::{Rendezvous, Stop};
use crate::{Address, Cause, Site};
use corosensei::Yielder;
use std::cell::{Cell, RefCell};
use std::panic::{self, Location};
use std::ptr::NonNull;
use std::sync::Once;

type Suspender = Yielder<u32, Stop>;

thread_local! {
    /// The block that this worker runs.
    pub(crate) static BLOCK: RefCell<Option<Block>> = const { RefCell::new(None) };
    /// Set exactly while a coroutine runs kernel code, to that coroutine's own yielder.
    static RUNNING: Cell<Option<NonNull<Suspender>>> = const { Cell::new(None) };
    /// The file and line of the last panic in kernel code.
    static PANIC_SITE: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

const OUTSIDE: &str = "this function can be called only from a kernel, during a launch";

/// Runs `kernel` as the body of a coroutine.
pub(crate) fn enter(suspender: &Suspender, kernel: &(dyn Fn() + Sync)) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            RUNNING.set(None);
        }
    }
    let _leave = Leave;
    RUNNING.set(Some(suspender.into()));
    kernel();
}

/// Makes a kernel's panic note its place and print nothing. Other panics behave as before.
pub(crate) fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match RUNNING.get() {
            Some(_) => PANIC_SITE.set(info.location().map(|at| (at.file().to_owned(), at.line()))),
            None => previous(info),
        }));
    });
}

/// Where `thread` has just panicked. That is unknown if the program has replaced the panic hook.
pub(crate) fn take_panic_site(thread: usize) -> Site {
    let (file, line) = PANIC_SITE.take().unwrap_or_else(|| ("<unknown>".to_owned(), 0));
    Site::new(file, line, thread)
}

/// Hands control to the scheduler, and returns its answer.
pub(crate) fn suspend(stop: Stop) -> u32 {
    // A `Drop` that runs while a stopped thread is unwound must not suspend it again.
    if std::thread::panicking() {
        return 0;
    }
    let suspender = RUNNING.take().expect(OUTSIDE);
    // SAFETY: `RUNNING` held the yielder of the coroutine that is running now. `enter` borrows that
    // yielder for as long as the coroutine's body runs, and clears `RUNNING` on every way out.
    let answer = unsafe { suspender.as_ref() }.suspend(stop);
    RUNNING.set(Some(suspender));
    answer
}

/// Stops the launch with `cause`.
#[cold]
pub fn fault(at: &'static Location<'static>, cause: Cause) -> ! {
    suspend(Stop::Fault(at, Box::new(cause)));
    // The scheduler never resumes a thread that faulted, so this one is already unwinding.
    panic!("a check failed while a kernel was unwinding")
}

#[inline]
#[track_caller]
pub(crate) fn with_block<R: Default>(action: impl FnOnce(&mut Block) -> Result<R, Cause>) -> R {
    with_block_at(Location::caller(), action)
}

#[inline]
#[track_caller]
pub(crate) fn with_block_at<R: Default>(
    at: &'static Location<'static>,
    action: impl FnOnce(&mut Block) -> Result<R, Cause>,
) -> R {
    match BLOCK.with_borrow_mut(|block| block.as_mut().map(action)).expect(OUTSIDE) {
        Ok(value) => value,
        Err(_) if std::thread::panicking() => R::default(),
        Err(cause) => fault(at, cause),
    }
}

/// This thread's index in its block.
#[track_caller]
pub fn index() -> usize {
    with_block(|block| Ok(block.place().0))
}

/// This block's index in the launch.
#[track_caller]
pub fn block_index() -> usize {
    with_block(|block| Ok(block.place().1))
}

/// The number of threads in this block.
#[track_caller]
pub fn block_size() -> usize {
    with_block(|block| Ok(block.size))
}

/// The address of this block's shared memory.
#[track_caller]
pub fn shared_base() -> u32 {
    with_block(|block| Ok(block.shared_base()))
}

/// Reads memory that nothing writes during the launch.
#[track_caller]
pub fn load_constant(address: Address, out: &mut [u8]) {
    with_block(|block| block.load_constant(address, out))
}

/// Reads writable memory.
#[track_caller]
pub fn load(address: Address, out: &mut [u8]) {
    load_at(address, out, Location::caller());
}

/// The same, for the kernel's line `at`.
pub fn load_at(address: Address, out: &mut [u8], at: &'static Location<'static>) {
    with_block_at(at, |block| block.load(address, out, at))
}

/// Writes memory.
#[track_caller]
pub fn store(address: Address, data: &[u8]) {
    store_at(address, data, Location::caller());
}

/// The same, for the kernel's line `at`.
pub fn store_at(address: Address, data: &[u8], at: &'static Location<'static>) {
    with_block_at(at, |block| block.store(address, data, Kind::Write, at))
}

/// Atomically writes a 32-bit word.
#[track_caller]
pub fn store_atomic(address: Address, value: u32) {
    let at = Location::caller();
    with_block(|block| block.store(address, &value.to_le_bytes(), Kind::Atomic, at))
}

/// Atomically replaces a 32-bit word, and returns its old value.
#[track_caller]
pub fn update(address: Address, change: impl Fn(u32) -> u32) -> u32 {
    let at = Location::caller();
    with_block(|block| block.update(address, change, at))
}

/// Starts to fill `bytes[0]` of shared memory: the first `bytes[1]` from `from`, and the rest with zeros.
pub fn start_copy(to: Address, from: Address, bytes: [usize; 2], at: &'static Location<'static>) {
    with_block_at(at, |block| block.start_copy(to, from, bytes, at))
}

/// Makes a group of this thread's copies since the last call.
#[track_caller]
pub fn commit_copies() {
    with_block(|block| {
        block.commit_copies();
        Ok(())
    })
}

/// Finishes all but the newest `groups_left` groups of this thread's copies.
#[track_caller]
pub fn wait_copies(groups_left: usize) {
    with_block(|block| {
        block.wait_copies(groups_left);
        Ok(())
    })
}

/// Waits for the whole block.
#[track_caller]
pub fn sync_block() {
    suspend(Stop::Wait(Location::caller(), Rendezvous::Block));
}

/// Waits for the whole warp.
#[track_caller]
pub fn sync_warp() {
    suspend(Stop::Wait(Location::caller(), Rendezvous::Warp));
}

/// Offers `value` to the warp, and returns what lane `from` offered. It orders no memory.
#[track_caller]
pub fn shuffle(value: u32, from: usize) -> u32 {
    suspend(Stop::Wait(Location::caller(), Rendezvous::Shuffle { value, from }))
}
