//! CSV, TSV and plain columns.
//!
//! `decode` gives lines, `dialect` cuts them into cells, `head` finds the first row of numbers, and
//! `body` pours the cells from there on into a `sink`.

mod body;
mod decode;
mod dialect;
mod head;
mod marks;
mod number;
mod sink;
#[cfg(test)]
mod tests;
mod write;

pub(super) use decode::{decode, line_ends, lines};
pub use number::parse_number;
pub(super) use number::parse_real;
pub(super) use write::{check_shape, write};

use super::Notes;
use crate::array::{Array, check_memory};
use anyhow::Result;
use std::fmt;

/// The delimiter and the header are looked for in this many lines, or fewer if they are long.
const SAMPLE_LINES: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;

/// The answers to what a file can leave in doubt.
#[derive(Clone, Copy, Default)]
pub struct TextOptions {
    /// The decimal mark, where `1,5` or `1,234` leaves it open.
    pub decimal: Option<Decimal>,
    /// What a first row is that reads 0, 1, 2 and so on.
    pub numbered_header: Option<NumberedHeader>,
}

impl TextOptions {
    /// For a file that is likely to start with 0: a first row that counts from 0 is data, unless an
    /// option says otherwise.
    #[must_use]
    pub fn starting_from_zero(self) -> Self {
        Self { numbered_header: self.numbered_header.or(Some(NumberedHeader::Data)), ..self }
    }
}

/// A decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub enum Decimal {
    /// As in 1.5.
    Point,
    /// As in 1,5.
    Comma,
}

/// What to do with a first row that counts from 0.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberedHeader {
    /// It is pandas' column numbers.
    Skip,
    /// It is data.
    Data,
}

/// A cell. Lines count from 1 and columns from 0, but both are shown from 1.
#[derive(Clone, Copy)]
struct Place {
    line: usize,
    column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column + 1)
    }
}

fn not_a_number(place: Place, text: &str) -> String {
    const SHOWN: usize = 40;
    let advice = if number::is_placeholder(text) {
        ": write nan for a missing value"
    } else if text.parse::<f64>().is_ok() {
        " that float64 can hold"
    } else if ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'']
        .iter()
        .any(|&mark| number::may_be_grouped(text, mark))
    {
        ": save the numbers without separators between thousands"
    } else {
        ""
    };
    let shown = &text[..text.floor_char_boundary(SHOWN)];
    format!("{place}: {shown:?}{} is not a number{advice}", if shown == text { "" } else { "..." })
}

/// Reads a matrix. `promised` is the delimiter that the file's extension names, but any is accepted.
pub(super) fn read(
    text: &str,
    promised: u8,
    options: TextOptions,
    notes: &mut Notes,
) -> Result<Array> {
    let lines = lines(text).filter_map(dialect::content);
    let (mut sample, mut bytes) = (Vec::new(), 0);
    for row @ (_, line) in lines.clone().take(SAMPLE_LINES) {
        if bytes > SAMPLE_BYTES && sample.len() >= 4 {
            break;
        }
        sample.push(row);
        bytes += line.len();
    }
    let delimiter = dialect::find_delimiter(&sample, options.decimal == Some(Decimal::Comma));
    let head = head::find_head(&sample, [delimiter, promised], options, notes)?;

    // The numbers are gathered, and then copied.
    let [feeds, returns] = line_ends(text);
    let most = (feeds.max(returns) + 1).saturating_mul(head.columns.len()).min(text.len() / 2);
    check_memory("reading its numbers", 2 * size_of::<f64>() as u128 * most as u128)?;
    let first = head.line;
    body::Body { lines: lines.skip_while(move |&(line, _)| line < first), head, delimiter }
        .read(options.decimal, notes)
}
