//! What reading and writing have to say on the way.

use std::fmt::Display;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::OnceLock;

/// A front end's way to its user. Each call does nothing unless it is overridden.
pub trait Listener: Sync {
    /// Something that was skipped, assumed or converted.
    fn note(&self, _text: &dyn Display) {}

    /// A step of so many `bytes` begins.
    fn step(&self, _what: String, _bytes: u64) {}

    /// So many more `bytes` of that step are done.
    fn advance(&self, _bytes: usize) {}

    /// This temporary file is about to be made, and a signal would leave it behind.
    fn draft(&self, _path: &Path) {}
}

struct Nobody;

impl Listener for Nobody {}

static LISTENER: OnceLock<&'static dyn Listener> = OnceLock::new();

/// Sends this process's reports to `listener`, unless it has one already.
pub fn listen(listener: &'static dyn Listener) {
    let _ = LISTENER.set(listener);
}

pub(crate) fn listener() -> &'static dyn Listener {
    LISTENER.get().copied().unwrap_or(&Nobody)
}

pub(crate) fn note(text: impl Display) {
    listener().note(&text);
}

/// `text` with its control characters escaped, so that a name from a file cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let escaped =
        |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(escaped).collect()
}

/// A reader whose bytes count towards the current step.
pub(crate) struct Counted<R>(pub(crate) R);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| listener().advance(bytes))
    }
}

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
