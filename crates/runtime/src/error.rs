//! The one error type.

use crate::Fault;
use inbounds_index::LayoutError;
use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Its text says what was given, what was needed and what to do.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    fault: Option<Box<Fault>>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A layout is invalid, does not fit its buffer, or overlaps itself where it is to be written.
    Layout,
    /// The shapes of the arguments do not fit together.
    Shape,
    /// A view does not lie as the kernel's `Aligned` requires.
    Alignment,
    /// A tensor or event belongs to another device, or a tensor to another queue.
    WrongDevice,
    /// A launch needs more blocks or shared memory than the device allows, or a size is past an
    /// operation's stated limit.
    Limit,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// The device or the kernel's GPU code does not exist, or cannot be used.
    Unavailable,
    /// A kernel stopped: see [`Error::fault`].
    Fault,
    /// The checking simulator was asked to download an element that nothing has written.
    Unwritten,
    /// The CUDA driver reported an error.
    Driver,
    /// A value makes no sense, such as a position that is NaN or a pivot that is out of range.
    Value,
    /// A graph cannot hold this call, or can no longer run.
    Recording,
}

impl Error {
    /// An error for an operation of your own.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), fault: None }
    }

    /// Starts the text with the operation or kernel that failed.
    #[must_use]
    pub fn within(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where and why a kernel stopped, for an error of kind [`ErrorKind::Fault`].
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_deref()
    }
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        Self::new(ErrorKind::Layout, error.to_string())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self { kind: ErrorKind::Fault, message: fault.to_string(), fault: Some(Box::new(fault)) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// This is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
