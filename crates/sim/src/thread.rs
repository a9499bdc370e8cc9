//! What a simulated thread can do. Each function panics outside a launch.

use crate::block::Block;
use crate::scheduler::{Rendezvous, Stop, suspend_at};
use crate::{Address, Cause, Site, Subject};
use corosensei::Yielder;
use std::cell::{Cell, RefCell};
use std::panic::{self, Location};
use std::ptr::NonNull;
use std::sync::Once;

type Suspender = Yielder<u32, Stop>;

thread_local! {
    /// The block that this worker runs.
    pub(crate) static BLOCK: RefCell<Option<Box<Block>>> = const { RefCell::new(None) };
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
///
/// It returns only to a destructor, in a thread that is unwinding after an earlier fault. That could not unwind again.
/// From then on its writes are dropped, and reads outside its memory give zeros.
#[cold]
fn fault(at: &'static Location<'static>, cause: Cause) {
    suspend(Stop::Fault(at, Box::new(cause)));
}

/// Stops the launch for a check of the kernel's own. [`Fault`](crate::Fault) gives the `label` back.
#[cold]
pub fn fail_check(at: &'static Location<'static>, cause: Cause, label: u32) {
    with_block_at(at, |block| {
        block.blamed.set(Subject::Label(label));
        Err::<(), _>(cause)
    })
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
    match BLOCK.with_borrow_mut(|block| block.as_deref_mut().map(action)).expect(OUTSIDE) {
        Ok(value) => value,
        Err(cause) => {
            fault(at, cause);
            R::default()
        }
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

/// The number of blocks in the launch.
#[track_caller]
pub fn block_count() -> usize {
    with_block(|block| Ok(block.count))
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

/// Reads memory that nothing writes during the launch, for the kernel's line `at`.
pub fn load_constant(address: Address, out: &mut [u8], at: &'static Location<'static>) {
    with_block_at(at, |block| block.load_constant(address, out))
}

/// Reads writable memory.
pub fn load(address: Address, out: &mut [u8], at: &'static Location<'static>) {
    with_block_at(at, |block| block.load(address, out, at))
}

/// Writes memory.
pub fn store(address: Address, data: &[u8], at: &'static Location<'static>) {
    if !std::thread::panicking() {
        with_block_at(at, |block| block.store(address, data, at))
    }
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
    suspend_at(Location::caller(), Rendezvous::Block);
}
