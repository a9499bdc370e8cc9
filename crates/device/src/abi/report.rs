//! A kernel's fault, as the host reports it.

use super::{Code, Label};
use core::fmt;
use inbounds_sim::{Cause, Site};
use std::vec::Vec;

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
    #[doc(hidden)]
    pub fn new(code: &Code, block: usize, site: Site, cause: Cause, label: u32) -> Self {
        let [parameter, axis] = Label::names(label, code.parameters);
        Self { kernel: code.name, block, site, cause, parameter, axis, element: None }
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
