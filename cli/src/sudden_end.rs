//! The two ends that run no destructor: a signal, and a lack of memory. Both remove the output's draft.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use draft::watch;

/// The exit status after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

static PUTS_OFF: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The error of a run that has stopped in good order after Ctrl-C.
#[derive(Debug)]
pub(crate) struct Interrupted(pub(crate) String);

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Has the next Ctrl-C only set [`is_interrupted`]. A second one ends the process.
pub(crate) fn put_off_interrupt() {
    PUTS_OFF.store(true, Ordering::SeqCst);
    draft::handle_signals();
}

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

/// Notes a Ctrl-C, and says whether the process is to go on.
fn goes_on_after_interrupt() -> bool {
    !IS_INTERRUPTED.swap(true, Ordering::SeqCst) && PUTS_OFF.load(Ordering::SeqCst)
}

/// Rust aborts when an allocation fails. This allocator reports it as any other error, with status 1.
pub struct Reporting;

fn or_end(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() {
        // Neither the formatting nor standard error allocates.
        let _ = writeln!(
            std::io::stderr(),
            "there is too little memory: the system refused {bytes} bytes more"
        );
        draft::remove_and_fail();
    }
    memory
}

// SAFETY: every call goes to `System` unchanged, and returns its answer or not at all.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller keeps this method's contract, which is `System`'s too.
        or_end(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        or_end(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as in `alloc`, and `memory` came from `System`.
        or_end(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[cfg(unix)]
mod draft {
    use libc::{c_char, c_int};
    use std::ffi::CString;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::ptr::{null, null_mut};
    use std::sync::atomic::{AtomicPtr, Ordering};

    /// Null, or a C string that is never freed. A run writes one file at a time.
    static DRAFT: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

    /// The signals that do not end a process.
    const HARMLESS: [c_int; 7] = [
        libc::SIGCHLD,
        libc::SIGCONT,
        libc::SIGTSTP,
        libc::SIGTTIN,
        libc::SIGTTOU,
        libc::SIGURG,
        libc::SIGWINCH,
    ];
    /// Linux's last real-time signal.
    const LAST_SIGNAL: c_int = 64;

    /// Has `path` removed if the process ends suddenly.
    pub(crate) fn watch(path: &Path) {
        let Ok(path) = CString::new(path.as_os_str().as_bytes()) else { return };
        DRAFT.store(path.into_raw(), Ordering::SeqCst);
        handle_signals();
    }

    pub(super) fn handle_signals() {
        for signal in (1..=LAST_SIGNAL).filter(|signal| !HARMLESS.contains(signal)) {
            // Past the limit on a file's size, a write is to fail with an error.
            let action = if signal == libc::SIGXFSZ {
                libc::SIG_IGN
            } else {
                on_signal as *const () as usize
            };
            // SAFETY: zeros are a valid `sigaction`, and `on_signal` makes only calls that a handler may make.
            unsafe {
                let mut old: libc::sigaction = std::mem::zeroed();
                // One that is ignored, as under nohup, or that has a handler stays so.
                if libc::sigaction(signal, null(), &mut old) == 0
                    && old.sa_sigaction == libc::SIG_DFL
                {
                    libc::signal(signal, action);
                }
            }
        }
    }

    fn remove() {
        let path = DRAFT.load(Ordering::SeqCst);
        if !path.is_null() {
            // SAFETY: `path` is a C string that is never freed.
            unsafe { libc::unlink(path) };
        }
    }

    extern "C" fn on_signal(signal: c_int) {
        if signal == libc::SIGINT && super::goes_on_after_interrupt() {
            return;
        }
        remove();
        // SAFETY: both calls may be made in a handler. The signal then ends the process in its usual way.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    pub(super) fn remove_and_fail() -> ! {
        remove();
        // SAFETY: it has no precondition. Unlike `exit`, it runs nothing that could ask for memory.
        unsafe { libc::_exit(1) }
    }
}

#[cfg(not(unix))]
mod draft {
    use std::path::{Path, PathBuf};
    use std::sync::Mutex;

    /// A run writes one file at a time.
    static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

    /// Has `path` removed if the process ends suddenly.
    pub(crate) fn watch(path: &Path) {
        let path = path.to_owned();
        let _ = DRAFT.lock().map(|mut draft| draft.replace(path));
        handle_signals();
    }

    pub(super) fn handle_signals() {
        // It fails if there is a handler already.
        let _ = ctrlc::try_set_handler(|| {
            if !super::goes_on_after_interrupt() {
                remove_and_exit(super::INTERRUPTED.into());
            }
        });
    }

    fn remove_and_exit(status: i32) -> ! {
        if let Some(path) = DRAFT.lock().ok().and_then(|mut draft| draft.take()) {
            let _ = std::fs::remove_file(path);
        }
        std::process::exit(status)
    }

    pub(super) fn remove_and_fail() -> ! {
        remove_and_exit(1)
    }
}
