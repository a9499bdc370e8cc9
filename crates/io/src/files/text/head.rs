//! Finds where a table's numbers begin, below any title and header and beside any row labels.
//!
//! Skipping a damaged first row as if it were a header would lose data, so a line that could be either
//! is an error.

use super::dialect::{BLANKS, Cell, cells, is_empty_row};
use super::number::{is_integer, is_placeholder, may_be_grouped, parse_cell};
use super::{NumberedHeader, Place, TextOptions, not_a_number};
use crate::files::Notes;
use anyhow::{Result, bail, ensure};
use std::ops::Range;

/// A fraction is written with this many digits more often than a whole number is.
pub(super) const MANY_DIGITS: u32 = 14;

/// The first row of numbers.
pub(super) struct Head {
    pub(super) line: usize,
    /// The cells that hold numbers. The others are empty, or the first is a label.
    pub(super) columns: Range<usize>,
    pub(super) cells: usize,
    pub(super) labelled: bool,
}

struct Row<'a> {
    line: usize,
    text: &'a str,
    cells: Vec<Cell<'a>>,
}

/// Whether `cells` are 0, 1, 2 and so on, which is how pandas names columns that have no names.
fn counts_from_zero(cells: &[Cell<'_>]) -> bool {
    !cells.is_empty() && cells.iter().enumerate().all(|(at, cell)| cell.text == at.to_string())
}

impl Row<'_> {
    /// The cells from `first` on that are not empty, each with its place.
    fn filled(&self, first: usize) -> impl DoubleEndedIterator<Item = (usize, &str)> + Clone {
        self.cells
            .iter()
            .map(|cell| cell.text)
            .enumerate()
            .skip(first)
            .filter(|(_, text)| !text.is_empty())
    }

    fn first_fault(&self, first: usize) -> Option<(Place, &str)> {
        let (column, text) = self.filled(first).find(|(_, text)| parse_cell(text).is_none())?;
        Some((Place { line: self.line, column }, text))
    }

    /// Whether this is a header that names no first column, and `below` has a label there.
    fn labels(&self, below: &Row<'_>, options: TextOptions) -> bool {
        let (names, label) = (&self.cells[..], below.cells[0]);
        if names.len() + 1 == below.cells.len() {
            // As R's write.table has it.
            return label.quoted && names.iter().all(|name| name.quoted) && !below.cells[1].quoted;
        }
        let named =
            names[1..].iter().all(|name| !name.text.is_empty() && parse_cell(name.text).is_none());
        let numbered = counts_from_zero(&names[1..])
            && (label.text == "0" || parse_cell(label.text).is_none());
        names.len() == below.cells.len()
            && names.len() > 1
            && names[0].text.is_empty()
            && !label.text.is_empty()
            && (named || numbered || options.numbered_header == Some(NumberedHeader::Skip))
    }

    /// Whether it looks more like a faulty row of `cells` cells than like a title or a header.
    fn may_be_data(&self, cells: usize) -> bool {
        let count = |test: fn(&str) -> bool| self.filled(0).filter(|(_, text)| test(text)).count();
        let (filled, numbers) = (count(|_| true), count(|text| parse_cell(text).is_some()));
        let nearly = count(|text| {
            text.trim_start_matches(['-', '+', '.', '(', '<', '>', ' ', '$', '€', '£'])
                .starts_with(char::is_numeric)
                || is_placeholder(text)
                || parse_cell(text).is_some()
        });
        let starts_with_number = parse_cell(self.cells[0].text).is_some();
        starts_with_number
            || 2 * numbers > filled
            || self.cells.len() == cells && 2 * nearly >= filled && (numbers > 0 || filled == cells)
    }
}

/// `promised` is the delimiter that the file's extension names.
pub(super) fn find_head(
    sample: &[(usize, &str)],
    [delimiter, promised]: [u8; 2],
    options: TextOptions,
    notes: &mut Notes,
) -> Result<Head> {
    let rows = sample.iter().filter(|(_, text)| !is_empty_row(text, delimiter));
    let rows: Vec<_> = rows
        .map(|&(line, text)| Row { line, text, cells: cells(text, delimiter).collect() })
        .collect();
    let labelled = |at: usize| at > 0 && rows[at - 1].labels(&rows[at], options);
    let is_data = |at: usize| {
        let (row, next) = (&rows[at], rows.get(at + 1));
        // Either of these has no fault, but is part of the header.
        let names_columns =
            row.cells[0].text.is_empty() && next.is_some_and(|next| row.labels(next, options));
        let is_gap = row.filled(0).next().is_none()
            && next.is_some_and(|next| next.first_fault(0).is_some());
        row.first_fault(0).is_none() && !names_columns && !is_gap
    };
    // Below a header with labels there is only data, good or bad.
    let Some(mut start) = (0..rows.len()).find(|&at| labelled(at) || is_data(at)) else {
        let faults =
            |row: &Row<'_>| row.first_fault(0).map(|(place, text)| not_a_number(place, text));
        bail!(match rows.iter().filter(|row| row.may_be_data(row.cells.len())).find_map(faults) {
            Some(fault) => fault,
            None =>
                rows.last().and_then(faults).map_or("it holds no numbers".to_owned(), |fault| {
                    format!("it holds no row of numbers: {fault}")
                }),
        });
    };
    let (labelled, cells) = (labelled(start), rows[start].cells.len());

    let mut above_header = labelled;
    for row in rows[..start].iter().rev().skip(labelled.into()) {
        // Above a header, a line such as `Samples,100` is a caption.
        let is_caption = above_header && parse_cell(row.cells[0].text).is_none();
        if let Some((place, text)) =
            row.first_fault(0).filter(|_| row.may_be_data(cells) && !is_caption)
        {
            bail!(
                "{}. If the line is a title or a header, put # before it",
                not_a_number(place, text)
            );
        }
        above_header |= row.cells.len() == cells;
    }
    if options.decimal.is_none() && delimiter == b',' {
        let one_name = start > 0 && rows[start - 1].cells.len() == 1;
        check_not_one_column(&rows[start..], one_name || promised == b'\t')?;
    }
    if delimiter == BLANKS && rows[start].text.contains('\t') {
        let mut by_tabs = rows[start].text.split('\t').map(str::trim).enumerate();
        if let Some((column, text)) = by_tabs.find(|(_, text)| may_be_grouped(text, ' ')) {
            bail!(
                "{}: {text:?} may be one number or several: save it without spaces between thousands, or with only one kind of delimiter",
                Place { line: rows[start].line, column }
            );
        }
    }
    let has_header = start > 0 && (labelled || rows[start - 1].cells.len() == cells);
    if !has_header && is_numbered_header(&rows[start..], options, notes)? {
        start += 1;
    }

    let (row, first) = (&rows[start], usize::from(labelled));
    let mut filled = row.filled(first).map(|(column, _)| column);
    let mut columns =
        filled.clone().next().unwrap_or(first)..filled.next_back().unwrap_or(first) + 1;
    // A column with a name is no margin, even if it is empty.
    if start > 0
        && rows[start - 1].cells.len() == row.cells.len()
        && rows[start - 1].filled(first).count() >= columns.len()
    {
        for (column, _) in rows[start - 1].filled(first) {
            columns = columns.start.min(column)..columns.end.max(column + 1);
        }
    }
    notes.extend(describe_skipped(&rows[..start], &columns, labelled));
    if labelled {
        notes.push("skipping the row labels in column 1".to_owned());
    }
    if first + columns.len() < row.cells.len() {
        notes.push("skipping the empty columns at its edge".to_owned());
    }
    Ok(Head { line: row.line, columns, cells: row.cells.len(), labelled })
}

/// A note on the rows `above` the numbers, which says if the last does not name each of `columns`.
fn describe_skipped(above: &[Row<'_>], columns: &Range<usize>, labelled: bool) -> Option<String> {
    let (first, last) = (above.first()?, above.last()?);
    let lines = match above {
        [_] => format!("header on line {}", last.line),
        _ => format!("title and header on lines {} to {}", first.line, last.line),
    };
    let names = last.filled(0).count();
    let misfit = (!labelled && names > 1 && (names != columns.len())).then(|| {
        format!(": it has {names} names, and all {} columns below are read as data", columns.len())
    });
    Some(format!("skipping the {lines}{}", misfit.unwrap_or_default()))
}

/// Refuses two columns of whole numbers if there is a sign that they are one with decimal commas.
fn check_not_one_column(rows: &[Row<'_>], in_doubt: bool) -> Result<()> {
    let in_doubt = in_doubt || rows.len() > 1 && rows.iter().all(|row| row.cells[0].text == "0");
    let halves = |row: &Row<'_>| match row.cells[..] {
        [whole, part]
            if !row.text.contains([' ', '"'])
                && is_integer(whole.text)
                && is_integer(part.text)
                && !part.text.starts_with(['-', '+']) =>
        {
            Some(
                in_doubt
                    || whole.text == "-0"
                    || part.text.len() >= MANY_DIGITS as usize
                    || part.text.len() > 1 && part.text.starts_with('0'),
            )
        }
        _ => None,
    };
    let signs = rows.iter().map(halves).collect::<Option<Vec<_>>>().unwrap_or_default();
    match signs.iter().position(|&sign| sign).map(|at| &rows[at]) {
        Some(Row { line, text, .. }) => bail!(
            "{}: {text:?} may be one number or two: say which with `--decimal comma` or `--decimal point`",
            Place { line: *line, column: 0 }
        ),
        None => Ok(()),
    }
}

/// Whether the first of `rows` is the numbers that pandas gives to columns.
fn is_numbered_header(rows: &[Row<'_>], options: TextOptions, notes: &mut Notes) -> Result<bool> {
    let [first, rest @ ..] = rows else { return Ok(false) };
    if rest.is_empty() || !counts_from_zero(&first.cells) {
        return Ok(false);
    }
    if let Some(choice) = options.numbered_header {
        return Ok(choice == NumberedHeader::Skip);
    }
    // pandas writes every float with a point or an exponent.
    let has_integers = rest.iter().any(|row| row.cells.iter().any(|cell| is_integer(cell.text)));
    ensure!(
        has_integers,
        "{}: the line counts from 0, so it may be data or the column numbers that pandas writes: say which \
         with `--numbered-header data` or `--numbered-header skip`",
        Place { line: first.line, column: 0 }
    );
    let line = first.line;
    notes.push(format!(
        "taking line {line} as data: if it is pandas' column numbers, give `--numbered-header skip`"
    ));
    Ok(false)
}
