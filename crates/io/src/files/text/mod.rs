//! CSV, TSV and plain columns.
//!
//! `decode` gives lines, and `dialect` cuts them into cells. In a sample of them `top` finds the first row of
//! data and `columns` the columns of numbers. `body` then pours all those cells into a `sink`.

mod body;
mod columns;
mod decode;
mod dialect;
mod doubts;
mod number;
mod sink;
#[cfg(test)]
mod tests;
mod top;
mod write;

pub(super) use decode::{decode, line_ends, lines};
pub use number::parse_number;
pub(super) use number::parse_real;
pub(super) use write::{check_shape, write};

use super::Notes;
use crate::array::{Array, check_memory};
use anyhow::{Result, ensure};
use columns::Role;
use dialect::{BLANKS, Dialect};
use std::fmt;
use top::Row;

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
    /// How many lines lie above the data.
    pub header_rows: Option<usize>,
    /// How many columns of labels lie left of the data.
    pub label_columns: Option<usize>,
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
    let (shown, advice) =
        (&text[..text.floor_char_boundary(SHOWN)], number::flaw(text).unwrap_or(""));
    format!("{place}: {shown:?}{} is not a number{advice}", if shown == text { "" } else { "..." })
}

/// What a text file holds.
pub(super) struct Table {
    pub(super) array: Array,
    /// Each line above the data that names the array's columns.
    pub(super) headers: Vec<Vec<String>>,
    /// Whether the file has columns of labels too.
    pub(super) labelled: bool,
}

/// Reads a matrix. `promised` is the delimiter that the file's extension names, but any is accepted.
pub(super) fn read(
    text: &str,
    promised: u8,
    options: TextOptions,
    notes: &mut Notes,
) -> Result<Table> {
    check_is_table(text)?;
    let comma = options.decimal == Some(Decimal::Comma);
    let mut sample = first_lines(text, options, |line| dialect::comment(line).is_none());
    let mut found = Dialect::find(&sample, comma);
    if found.is_none() && (!sample.is_empty() || options.label_columns.is_some()) {
        // Every label may start like a comment.
        sample = first_lines(text, options, |line| !line.starts_with("# "));
        found = Dialect::find(&sample, comma);
    }
    let dialect = found.unwrap_or(Dialect::new(promised));
    let rows = sample.into_iter().filter(|(_, text)| !dialect.is_empty_row(text));
    let rows: Vec<_> = rows.map(|line| Row::new(line, &dialect, options)).collect();

    let (above, data) = rows.split_at(top::first_data_row(&rows, options, notes)?);
    let top = options.header_rows.or(above.last().map(|row| row.line)).unwrap_or(0);
    if options.decimal.is_none() && dialect.delimiter == b',' {
        let one_name = lines(text)
            .take(top)
            .last()
            .is_some_and(|(_, line)| !line.trim().is_empty() && dialect.cells(line).count() == 1);
        doubts::check_not_one_column(data, one_name || promised == b'\t')?;
    } else if dialect.delimiter == BLANKS {
        doubts::check_not_spaced(&data[0])?;
    }
    let headers = columns::headers(lines(text).take(data[0].line - 1), &data[0], &dialect);
    let roles = columns::roles(headers.last(), data, options);
    columns::describe(above, top, headers.last(), &roles, options, notes);

    // The numbers are gathered, and then copied.
    let [feeds, returns] = line_ends(text);
    let most = (feeds.max(returns) + 1).saturating_mul(roles.len()).min(text.len() / 2);
    check_memory("reading its numbers", 2 * size_of::<f64>() as u128 * most as u128)?;
    let body = body::Body { text, dialect: &dialect, top, first: data[0].line, roles: &roles };
    let array = body.read(options.decimal, notes)?;
    let of_numbers = |names: &Vec<&str>| {
        let names = names.iter().zip(&roles).filter(|(_, role)| **role == Role::Number);
        names.map(|(name, _)| name.to_string()).collect()
    };
    let headers = headers.iter().map(of_numbers).collect();
    Ok(Table { array, headers, labelled: roles.contains(&Role::Label) })
}

/// The sample: the first lines below any `--header-rows` that are not blank and are `wanted`.
fn first_lines(text: &str, options: TextOptions, wanted: fn(&str) -> bool) -> Vec<(usize, &str)> {
    let lines = lines(text).skip(options.header_rows.unwrap_or(0));
    let lines =
        lines.filter(|(_, line)| !line.trim().is_empty() && wanted(line)).take(SAMPLE_LINES);
    let mut bytes = 0;
    let lines = lines.enumerate().take_while(|(count, (_, line))| {
        bytes += line.len();
        bytes <= SAMPLE_BYTES || *count < 4
    });
    lines.map(|(_, (number, line))| (number, dialect::without_remark(line))).collect()
}

/// Refuses binary data, and Octave's own format unless it is one plain matrix: the comments in that say what
/// its numbers mean.
fn check_is_table(text: &str) -> Result<()> {
    ensure!(
        memchr::memchr(0, text.as_bytes()).is_none(),
        "it is not text in UTF-8 or UTF-16: does its name have the right ending?"
    );
    let start = &text[..text.floor_char_boundary(1000)];
    let field = |name| start.lines().find_map(|line| line.strip_prefix(name));
    let (Some(_), Some(kind)) = (field("# name: "), field("# type: ")) else { return Ok(()) };
    let is_octave = field("# Created by Octave").is_some()
        || ["matrix", "scalar", "range"].iter().any(|end| kind.ends_with(end));
    let is_plain = matches!(kind.trim_start_matches("float "), "matrix" | "scalar")
        && field("# ndims: ").is_none()
        && text.matches("# name: ").count() == 1;
    ensure!(
        !is_octave || is_plain,
        "it is in Octave's own text format: save it with save('-v7', 'data.mat')"
    );
    Ok(())
}
