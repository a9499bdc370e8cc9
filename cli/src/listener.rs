//! Takes what `inbounds-io` reports to the terminal.

use crate::{output, progress, sudden_end};
use std::fmt::Display;
use std::path::Path;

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
        sudden_end::watch(path);
    }
}
