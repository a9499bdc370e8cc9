//! What reaches the terminal: results on standard output, notes on standard error.

use crate::number::Number;
use ndarray::ArrayViewD;
use std::fmt::Display;
use std::io::{self, Write};

/// A result with more elements is summarised.
const PRINTED_ELEMENTS: usize = 200;

/// Unlike `eprintln!`, this does not panic on a closed pipe.
pub(crate) fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub(crate) fn note(text: impl Display) {
    to_stderr(format_args!("note: {text}"));
}

pub(crate) fn to_stdout(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Prints a small vector or matrix whole, a row to a line, and a summary of a large one.
pub(crate) fn print_array<T: Number>(array: &ArrayViewD<'_, T>) -> io::Result<()> {
    if array.is_empty() {
        return to_stdout(format_args!("{} {:?}: empty", T::NAME, array.shape()));
    }
    if array.len() > PRINTED_ELEMENTS {
        return to_stdout(summary(array));
    }
    let cells: Vec<_> = array.iter().map(|value| format!("{value:?}")).collect();
    let width = cells.iter().map(String::len).max().unwrap_or(0);
    cells.chunks(array.shape().last().copied().unwrap_or(1)).try_for_each(|row| {
        to_stdout(row.iter().map(|cell| format!("{cell:>width$}")).collect::<Vec<_>>().join(" "))
    })
}

fn summary<T: Number>(array: &ArrayViewD<'_, T>) -> String {
    let finite = || array.iter().map(|&value| value.into()).filter(|value: &f64| value.is_finite());
    let count = finite().count();
    let mut facts = Vec::new();
    if let (Some(min), Some(max)) = (finite().reduce(f64::min), finite().reduce(f64::max)) {
        let mean: f64 = finite().map(|value| value / count as f64).sum();
        facts.push(format!("min {min:.4e}, mean {mean:.4e}, max {max:.4e}"));
    }
    if count < array.len() {
        facts.push(format!("{} NaN or infinite", array.len() - count));
    }
    format!("{} {:?}: {} (-o FILE.npy saves it)", T::NAME, array.shape(), facts.join(", "))
}
