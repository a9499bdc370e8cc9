//! Writes a matrix as text.

use super::doubts::MANY_DIGITS;
use crate::array::{Array, Value};
use crate::report;
use anyhow::{Result, ensure};
use std::io::{self, Write};

/// Refuses a shape that text cannot hold.
pub(in crate::files) fn check_shape(shape: &[usize]) -> Result<()> {
    let fits = shape.len() <= 2 && !shape.contains(&0);
    ensure!(
        fits,
        "text holds a vector or a matrix that is not empty, and the result is {shape:?}: use .npy"
    );
    Ok(())
}

/// Writes a row to a line, and a vector as a column. Each number is exact as a `float64` or an integer.
pub(in crate::files) fn write(
    mut writer: impl Write,
    array: &Array,
    delimiter: u8,
) -> io::Result<()> {
    const REPORTED: usize = 1 << 16;
    let cols = array.shape().get(1).map_or(1, |&cols| cols);
    // Two such columns could pass for one with decimal commas, which a space rules out.
    let in_doubt = |(at, value): (usize, Value)| match value {
        Value::Integer(value) => at == 0 && value == 0 || value >= 10i128.pow(MANY_DIGITS - 1),
        _ => false,
    };
    let spaced = delimiter == b',' && cols == 2 && array.values().enumerate().any(in_doubt);
    let between: &[u8] = if spaced { b", " } else { &[delimiter] };
    (1usize..).zip(array.values()).try_for_each(|(count, value)| {
        if count.is_multiple_of(REPORTED) {
            report::listener().advance(REPORTED * array.dtype().size());
        }
        write!(writer, "{value}")?;
        writer.write_all(if count.is_multiple_of(cols) { b"\n" } else { between })
    })
}
