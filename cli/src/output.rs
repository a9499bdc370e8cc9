//! What reaches the terminal: results on standard output, notes on standard error.

use crate::progress;
use inbounds_io::report::printable;
use inbounds_io::{Array, Value};
use std::fmt::Display;
use std::io::{self, Write};

/// A result with more elements is summarised.
const PRINTED_ELEMENTS: usize = 200;

/// Unlike `eprintln!`, this does not panic on a closed pipe. Control characters, which a file may have put into
/// `text`, are escaped.
pub(crate) fn to_stderr(text: impl Display) {
    let lines: Vec<_> = text.to_string().split('\n').map(printable).collect();
    let _ = progress::aside(|| writeln!(io::stderr(), "{}", lines.join("\n")));
}

pub(crate) fn note(text: impl Display) {
    to_stderr(format_args!("note: {text}"));
}

/// A reason to doubt the result.
pub(crate) fn warn(text: impl Display) {
    to_stderr(format_args!("warning: {text}"));
}

/// Such as `bin 3` or `bins 1, 4 and 9`, with only the first few of many. `None` if there are no `numbers`.
pub(crate) fn list(
    [one, many]: [&str; 2],
    mut numbers: impl Iterator<Item = usize>,
) -> Option<String> {
    const NAMED: usize = 10;
    let mut names: Vec<_> = numbers.by_ref().take(NAMED).map(|number| number.to_string()).collect();
    names.extend(Some(numbers.count()).filter(|&rest| rest > 0).map(|rest| format!("{rest} more")));
    let last = names.pop()?;
    Some(match names.is_empty() {
        true => format!("{one} {last}"),
        false => format!("{many} {} and {last}", names.join(", ")),
    })
}

/// A closed pipe is no error, so the run goes on to write its files and give its own status.
pub(crate) fn to_stdout(line: impl Display) -> io::Result<()> {
    match progress::aside(|| writeln!(io::stdout(), "{line}")) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Prints a small array whole, a row to a line and an empty line between matrices, and a summary of a
/// large one.
pub(crate) fn print_array(array: &Array) -> io::Result<()> {
    let (dtype, shape) = (array.dtype(), array.shape());
    if array.is_empty() {
        return to_stdout(format_args!("{dtype} {shape:?}: empty"));
    }
    if array.len() > PRINTED_ELEMENTS {
        return to_stdout(format_args!(
            "{dtype} {shape:?}: {} (-o FILE.npy saves it)",
            summary(array)
        ));
    }
    let text = |value: Value| {
        if dtype.is_single() { value.as_single().to_string() } else { value.to_string() }
    };
    let cells: Vec<_> = array.values().map(text).collect();
    let width = cells.iter().map(String::len).max().unwrap_or(0);
    let [cols, rows] =
        [0, 1].map(|from_last| shape.iter().rev().nth(from_last).map_or(1, |&len| len));
    cells.chunks(cols).enumerate().try_for_each(|(number, row)| {
        let gap = if number > 0 && number % rows == 0 { "\n" } else { "" };
        let row: Vec<_> = row.iter().map(|cell| format!("{cell:>width$}")).collect();
        to_stdout(format_args!("{gap}{}", row.join(" ")))
    })
}

fn summary(array: &Array) -> String {
    let complex = array.dtype().is_complex();
    let (mut count, mut min, mut max, mut mean) = (0, f64::INFINITY, f64::NEG_INFINITY, 0.0);
    for value in array.values().map(Value::complex).filter(|value| value.is_finite()) {
        let value = if complex { value.norm() } else { value.re };
        (count, min, max) = (count + 1, min.min(value), max.max(value));
        // The sum itself could overflow.
        mean += value / array.len() as f64;
    }
    let mut facts = Vec::new();
    if count > 0 {
        let (what, mean) =
            (if complex { "magnitude " } else { "" }, mean * (array.len() as f64 / count as f64));
        facts.push(format!("{what}min {min:.4e}, mean {mean:.4e}, max {max:.4e}"));
    }
    if count < array.len() {
        facts.push(format!("{} NaN or infinite", array.len() - count));
    }
    facts.join(", ")
}
