//! Takes what `inbounds-io` reports to the terminal, and cleans up after a signal.

use crate::{output, progress};
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub(crate) struct Terminal;

impl inbounds_io::report::Listener for Terminal {
    fn note(&self, text: &dyn Display) {
        output::note(text);
    }

    fn step(&self, what: String, bytes: u64) {
        progress::step(what, Some(bytes));
    }

    fn advance(&self, bytes: usize) {
        progress::advance(bytes);
    }

    fn draft(&self, path: &Path) {
        remove_on_interrupt(path.to_owned());
    }
}

/// A signal runs no destructor, and would leave a draft behind. A run writes one file at a time.
fn remove_on_interrupt(draft: PathBuf) {
    const INTERRUPTED: i32 = 130;
    static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);
    let latest = || DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    *latest() = Some(draft);
    // It fails if there is a handler already, or if the signal is being ignored, as under nohup. Both
    // are then as they should be.
    let _ = ctrlc::try_set_handler(move || {
        let _ = latest().as_ref().map(fs::remove_file);
        std::process::exit(INTERRUPTED);
    });
}
