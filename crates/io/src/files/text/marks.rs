//! Tells a decimal mark from one between thousands, by all the cells of a file.

use super::number::may_be_grouped;
use super::{Decimal, Place};
use anyhow::{Result, bail};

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
            self.is_decimal = !may_be_grouped(text, mark) || text.ends_with(['i', 'j', ')']);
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
