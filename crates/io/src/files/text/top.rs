//! Finds where a table's data begins, below any title and header.
//!
//! Skipping a damaged first row as if it were a header would lose data. So a line that could be either is taken
//! as data, and reading it gives the error.

use super::columns::is_unnamed;
use super::dialect::{Cell, Dialect};
use super::number::{flaw, is_integer, parse_cell};
use super::{NumberedHeader, Place, TextOptions, not_a_number};
use crate::files::Notes;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Empty,
    Number,
    /// Such as `NA` or `5%`.
    Flawed,
    Text,
}

/// A line of the sample.
pub(super) struct Row<'a> {
    pub(super) line: usize,
    pub(super) text: &'a str,
    pub(super) cells: Vec<Cell<'a>>,
    pub(super) kinds: Vec<Kind>,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        (line, text): (usize, &'a str),
        dialect: &Dialect,
        options: TextOptions,
    ) -> Self {
        let cells: Vec<_> = dialect.cells(text).collect();
        let kinds = cells.iter().enumerate().map(|(column, cell)| match cell.text {
            "" => Kind::Empty,
            _ if column < options.label_columns.unwrap_or(0) => Kind::Text,
            text if parse_cell(text).is_some() => Kind::Number,
            text if flaw(text).is_some() => Kind::Flawed,
            _ => Kind::Text,
        });
        Self { line, text, kinds: kinds.collect(), cells }
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = (usize, Cell<'a>)> + Clone {
        self.cells.iter().copied().enumerate().filter(move |&(at, _)| self.kinds[at] == kind)
    }

    fn numbers(&self) -> usize {
        self.all(Kind::Number).count()
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.len() - self.all(Kind::Empty).count()
    }

    /// Whether it may be a row like `model`, good or faulty. With `units`, `5 kg` counts as a faulty number.
    fn may_be_data(&self, model: &Self, units: bool) -> bool {
        let (filled, numbers, width) = (self.filled(), self.numbers(), model.cells.len());
        let measures = self
            .all(Kind::Text)
            .filter(|(_, cell)| units && cell.text.starts_with(char::is_numeric));
        let nearly = numbers + self.all(Kind::Flawed).count() + measures.count();
        self.kinds[0] == Kind::Number
            || 2 * numbers > filled
            || self.cells.len() == width
                && (nearly >= model.numbers()
                    || numbers > 0 && 2 * nearly >= filled.min(model.numbers()))
    }

    /// Whether, above a header, it is a line such as `2024` or `Samples,100`.
    fn is_caption(&self, model: &Self) -> bool {
        let is_short = self.filled() < model.filled();
        match self.kinds[0] {
            Kind::Number => is_short && self.filled() == 1,
            _ => is_short && self.filled() <= 2 || model.kinds[0] != Kind::Text,
        }
    }
}

/// The index of the first row of data.
pub(super) fn first_data_row(
    rows: &[Row<'_>],
    options: TextOptions,
    notes: &mut Notes,
) -> Result<usize> {
    let by_hand = options.header_rows.is_some() || options.label_columns.is_some();
    let none = if by_hand {
        "--header-rows and --label-columns leave no numbers"
    } else {
        "it holds no numbers"
    };
    // The row with the most numbers shows what data looks like.
    let (end, model) =
        rows.iter().enumerate().max_by_key(|(_, row)| row.numbers()).context(none)?;
    if model.numbers() == 0 {
        ensure!(!by_hand || rows.iter().any(|row| row.kinds.contains(&Kind::Flawed)), none);
        let first = |kind| rows.iter().find_map(|row| Some((row.line, row.all(kind).next()?)));
        let (line, (column, cell)) = first(Kind::Flawed).or(first(Kind::Text)).context(none)?;
        bail!("it holds no row of numbers: {}", not_a_number(Place { line, column }, cell.text));
    }
    if options.header_rows.is_some() {
        return Ok(0);
    }
    let is_labelled = model.kinds[0] == Kind::Text;
    let is_header = |row: &Row<'_>| {
        let is_lone_label =
            is_labelled && row.cells.len() > 1 && row.filled() == 1 && row.kinds[0] == Kind::Text;
        let has_corner = row.kinds[0] == Kind::Empty && model.kinds[0] != Kind::Empty;
        row.filled() >= model.numbers().min(model.filled() - usize::from(has_corner)).max(1)
            && !is_lone_label
            && (has_corner || row.numbers() == 0 && row.kinds.contains(&Kind::Text))
    };
    let header = rows[..end].iter().rposition(is_header);
    let is_data = |&at: &usize| {
        let (row, is_above) = (&rows[at], header.is_some_and(|header| at < header));
        let units = model.filled() == 1 || at > 0 && is_header(&rows[at - 1]);
        // Under a header, a label starts a row, whatever follows it.
        let is_row = is_labelled && header.is_some_and(|header| at > header);
        !(is_above && row.is_caption(model))
            && (is_row || row.filled() == 0 || row.may_be_data(model, units))
    };
    let start = (0..end).find(is_data).unwrap_or(end);
    let has_header = rows[..start]
        .last()
        .is_some_and(|row| is_header(row) || row.kinds[0] == Kind::Empty && row.filled() > 1);
    Ok(start + usize::from(is_header_of_numbers(&rows[start..], has_header, options, notes)?))
}

/// Whether the first of `rows`, which looks like data, names the columns.
fn is_header_of_numbers(
    rows: &[Row<'_>],
    has_header: bool,
    options: TextOptions,
    notes: &mut Notes,
) -> Result<bool> {
    let [first, rest @ ..] = rows else { return Ok(false) };
    let (Some(next), line) = (rest.first(), first.line) else { return Ok(false) };
    let names = first.all(Kind::Number).map(|(_, cell)| cell);
    let below = rest.iter().flat_map(|row| row.all(Kind::Number));
    // That is how pandas names columns that have no names.
    let counts = names.clone().enumerate().all(|(at, name)| name.text == at.to_string());
    let skip = options.numbered_header == Some(NumberedHeader::Skip);

    if first.numbers() == 0 || first.kinds.contains(&Kind::Flawed) {
        return Ok(false);
    }
    if is_unnamed(first.cells[0].text) && next.kinds[0] != Kind::Empty {
        let is_plain = next.kinds[0] == Kind::Text || first.kinds[0] != Kind::Empty;
        return Ok(skip || counts && next.cells[0].text == "0" || !has_header && is_plain);
    }
    if has_header {
        return Ok(false);
    }
    // A decimal comma calls for quotes. A writer that has no such need quotes only text.
    if names.clone().all(|name| name.quoted && !name.text.contains(','))
        && !below.clone().any(|(_, cell)| cell.quoted)
    {
        return Ok(true);
    }
    if counts && options.numbered_header.is_some() {
        return Ok(skip);
    }
    if counts {
        // pandas writes every float with a point or an exponent.
        ensure!(
            below.clone().any(|(_, cell)| is_integer(cell.text)),
            "{}: the line counts from 0, so it may be data or the column numbers that pandas writes: say which \
             with `--numbered-header data` or `--numbered-header skip`",
            Place { line, column: 0 }
        );
        notes.push(format!("taking line {line} as data: if it is pandas' column numbers, give `--numbered-header skip`"));
        return Ok(false);
    }
    let is_year =
        |cell: Cell<'_>| cell.text.parse().is_ok_and(|year: u16| (1900..=2100).contains(&year));
    let years = names.clone().all(is_year) && !next.cells.iter().copied().any(is_year);
    let whole: HashSet<_> = names.map(|name| name.text).filter(|name| is_integer(name)).collect();
    let fractions: HashSet<_> =
        below.filter(|(_, cell)| !is_integer(cell.text)).map(|(at, _)| at).collect();
    // A table with labels seldom lacks a header.
    if first.kinds[0] == Kind::Text
        || years
        || whole.len() == first.numbers() && whole.len() > 1 && 2 * fractions.len() >= whole.len()
    {
        notes.push(format!(
            "taking line {line} as data: if it is a header, give `--header-rows {line}`"
        ));
    }
    Ok(false)
}
