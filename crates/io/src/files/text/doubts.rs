//! Refuses numbers that can be read in two ways: a mark may be decimal, part cells or group thousands.

use super::number::{is_integer, may_be_grouped};
use super::top::Row;
use super::{Decimal, Place};
use anyhow::{Result, bail};

/// A fraction is written with this many digits more often than a whole number is.
pub(super) const MANY_DIGITS: u32 = 14;

/// What has been seen of one of the two decimal marks.
#[derive(Default)]
pub(super) struct Sightings<'a> {
    first: Option<(Place, &'a str)>,
    /// Whether it has stood where it cannot be separating thousands.
    pub(super) is_decimal: bool,
}

impl<'a> Sightings<'a> {
    #[inline]
    pub(super) fn look(&mut self, mark: char, place: Place, text: &'a str) {
        if !self.is_decimal && text.contains(mark) {
            self.first.get_or_insert((place, text));
            self.is_decimal = !may_be_grouped(text, mark) || text.ends_with(['i', 'j', 'm', ')']);
        }
    }
}

/// Refuses a mark that has been read as decimal, but may be separating thousands.
pub(super) fn check_marks(
    points: Sightings<'_>,
    commas: Sightings<'_>,
    delimiter: u8,
    asked: Option<Decimal>,
) -> Result<()> {
    const RESAVE: &str = "save the numbers without separators between thousands";
    if let (Some((place, text)), Some((other, other_text))) = (points.first, commas.first) {
        bail!(
            "{place}: {text:?} has a point, but {other_text:?} at {other} has a comma: use one decimal mark, and {RESAVE}"
        );
    }
    // Semicolons part the cells where commas are decimal.
    let (seen, mark, name, usual) = match commas.first {
        Some(_) => (commas, Decimal::Comma, "comma", delimiter == b';'),
        None => (points, Decimal::Point, "point", delimiter != b';'),
    };
    match seen.first {
        Some((place, text)) if !seen.is_decimal && !usual && asked != Some(mark) => {
            bail!(
                "{place}: the {name} in {text:?} may be decimal or separate thousands: give `--decimal {name}`, or {RESAVE}"
            )
        }
        _ => Ok(()),
    }
}

/// Refuses two columns of whole numbers if there is a sign that they are one with decimal commas.
pub(super) fn check_not_one_column(rows: &[Row<'_>], in_doubt: bool) -> Result<()> {
    let in_doubt = in_doubt || rows.len() > 1 && rows.iter().all(|row| row.text.starts_with("0,"));
    let sign = |row: &Row<'_>| {
        let (whole, rest) = row.text.split_once(',')?;
        let (part, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "0"));
        let halves =
            [whole, part, exponent].into_iter().all(is_integer) && !part.starts_with(['-', '+']);
        halves.then_some(
            in_doubt
                || whole == "-0"
                || part != rest && whole.trim_start_matches('-').len() == 1
                || part.len() >= MANY_DIGITS as usize
                || part.len() > 1 && part.starts_with('0'),
        )
    };
    let signs = rows.iter().map(sign).collect::<Option<Vec<_>>>().unwrap_or_default();
    match signs.iter().position(|&sign| sign).map(|at| &rows[at]) {
        Some(&Row { line, text, .. }) => bail!(
            "{}: {text:?} may be one number or two: say which with `--decimal comma` or `--decimal point`",
            Place { line, column: 0 }
        ),
        None => Ok(()),
    }
}

/// Refuses a row that is cut at blanks if tabs may part its cells, and spaces its thousands.
pub(super) fn check_not_spaced(&Row { line, text, .. }: &Row<'_>) -> Result<()> {
    let mut by_tabs = text.split('\t').map(str::trim).enumerate();
    match by_tabs.find(|(_, cell)| text.contains('\t') && may_be_grouped(cell, ' ')) {
        Some((column, cell)) => bail!(
            "{}: {cell:?} may be one number or several: save it without spaces between thousands, or with only one kind of delimiter",
            Place { line, column }
        ),
        None => Ok(()),
    }
}
