//! The one error type.

use crate::{Cause, Site};
use inbounds_device::abi::{Code, Label};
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

/// A failed check or a panic in a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel's name, with its generic arguments.
    pub kernel: &'static str,
    /// The block's index in the launch.
    pub block: usize,
    /// The thread, file and line.
    pub site: Site,
    /// What the thread did.
    pub cause: Cause,
    /// The parameter that it did that to: a view or a shared array.
    pub parameter: Option<&'static str>,
    /// The axis along which a view's check failed.
    pub axis: Option<&'static str>,
    /// The element's index in the whole parameter, for a fault that the simulator has found.
    pub element: Option<Vec<usize>>,
}

impl Fault {
    /// `label` is that of a failed check, or else 0.
    pub(crate) fn new(code: &Code, block: usize, site: Site, cause: Cause, label: u32) -> Self {
        let [parameter, axis] = Label::names(label, code.parameters);
        Self { kernel: code.name, block, site, cause, parameter, axis, element: None }
    }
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

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, block, site, cause, parameter, axis, element } = self;
        write!(f, "kernel {kernel}, block {block}, {site}: {cause}")?;
        match (parameter, axis, element) {
            (None, ..) => Ok(()),
            (Some(name), Some(axis), _) => write!(f, " (`{name}`, axis {axis})"),
            (Some(name), _, Some(index)) if !index.is_empty() => {
                write!(f, " (`{name}`, element {index:?})")
            }
            (Some(name), ..) => write!(f, " (`{name}`)"),
        }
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
