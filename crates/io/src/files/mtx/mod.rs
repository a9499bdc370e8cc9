//! Reads Matrix Market files, into dense arrays.

mod banner;
mod entry;
#[cfg(test)]
mod tests;

use super::Notes;
use super::text::{line_ends, lines};
use crate::array::{Array, DType, Order};
use anyhow::{Context, Result, bail, ensure};
use banner::{Banner, Field, Symmetry};
use entry::Entry;
use inbounds_runtime::Complex;

/// Whether `text` is in this format, whatever its file is called.
pub(super) fn is_market(text: &str) -> bool {
    let mut words = text.trim_start().trim_start_matches('%').split_whitespace();
    ["matrixmarket", "matrix"]
        .iter()
        .all(|due| words.next().is_some_and(|word| word.eq_ignore_ascii_case(due)))
}

/// The lines below the banner that are neither blank nor comments.
fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = lines(text).skip(1).map(|(number, line)| (number, line.trim()));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

/// The shape that a file declares, if its `start` reaches past that line.
pub(super) fn peek(start: &str) -> Option<Vec<usize>> {
    let (_, line) =
        content(&start[..start.rfind(['\n', '\r'])?]).next().filter(|_| is_market(start))?;
    let mut sizes = line.split_whitespace().map(|size| size.parse().ok());
    Some(vec![sizes.next()??, sizes.next()??])
}

pub(super) fn read(text: &str, notes: &mut Notes) -> Result<Array> {
    let banner = Banner::parse(lines(text).next().map_or("", |(_, line)| line))?;
    let mut lines = content(text);

    let (number, line) =
        lines.next().context("it is cut short before the line that gives its size")?;
    let sizes = line.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>();
    let (rows, cols, count) = match (sizes.as_deref(), banner.coordinate) {
        (Ok(&[rows, cols, count]), true) => (rows, cols, count as u128),
        (Ok(&[rows, cols]), false) => (
            rows,
            cols,
            match banner.symmetry {
                Symmetry::General => rows as u128 * cols as u128,
                Symmetry::Skew => rows as u128 * (rows as u128).saturating_sub(1) / 2,
                _ => rows as u128 * (rows as u128 + 1) / 2,
            },
        ),
        (_, true) => {
            bail!("line {number} must give the rows, the columns and the number of entries")
        }
        (_, false) => bail!("line {number} must give the rows and the columns"),
    };
    let square = rows == cols || banner.symmetry == Symmetry::General;
    ensure!(
        square,
        "line {number}: a matrix with a symmetry must be square, and this is {rows} by {cols}"
    );
    let [feeds, returns] = line_ends(text);
    let room = feeds + returns + 1 - number;
    ensure!(
        count <= room as u128,
        "it is cut short: line {number} calls for {count} entries, and the file has too few lines"
    );

    let dtype = match banner.field {
        Field::Real | Field::Pattern => DType::Float64,
        Field::Integer => DType::Int64,
        Field::Unsigned => DType::Uint64,
        Field::Complex => DType::Complex128,
    };
    let mut array =
        Array::zeros(dtype, &[rows, cols], Order::Fortran).context("as a dense matrix")?;
    let (entries, count) = (lines.by_ref(), count as usize);
    let repeats = match dtype {
        DType::Float64 => fill::<f64>(&mut array, &banner, entries, count),
        DType::Int64 => fill::<i64>(&mut array, &banner, entries, count),
        DType::Uint64 => fill::<u64>(&mut array, &banner, entries, count),
        _ => fill::<Complex<f64>>(&mut array, &banner, entries, count),
    }?;
    if let Some((extra, _)) = lines.next() {
        bail!("line {extra}: there are more entries than the {count} that line {number} calls for");
    }
    notes.extend(
        repeats.map(|line| format!("entries for one place are added up, the first on line {line}")),
    );
    Ok(array)
}

/// Reads `count` entries, and gives the first line that adds to an earlier one.
fn fill<'a, T: Entry>(
    array: &mut Array,
    &Banner { coordinate, field, symmetry }: &Banner,
    mut lines: impl Iterator<Item = (usize, &'a str)>,
    count: usize,
) -> Result<Option<usize>> {
    let (rows, cols, elements) = (array.shape()[0], array.shape()[1], array.elements_mut::<T>());
    let first_row = |col| {
        if symmetry == Symmetry::General {
            0
        } else {
            col + usize::from(symmetry == Symmetry::Skew)
        }
    };
    let mut places = (0..cols).flat_map(|col| (first_row(col)..rows).map(move |row| (row, col)));
    let indices = if coordinate { 2 } else { 0 };
    let needed =
        indices + usize::from(field != Field::Pattern) + usize::from(field == Field::Complex);

    let (mut words, mut repeat) = (Vec::new(), None);
    for done in 0..count {
        let (number, line) = lines
            .next()
            .with_context(|| format!("it is cut short: {done} of its {count} entries are there"))?;
        words.clear();
        words.extend(line.split_whitespace());
        ensure!(
            words.len() == needed,
            "line {number} has {} values, and an entry has {needed}",
            words.len()
        );
        let index = |column: usize, extent: usize| {
            let index = words[column].parse().ok().filter(|index| (1..=extent).contains(index));
            index.map(|index: usize| index - 1).with_context(|| {
                format!(
                    "line {number}, column {}: the index {} must be from 1 to {extent}",
                    column + 1,
                    words[column]
                )
            })
        };
        let (row, col) = if coordinate {
            (index(0, rows)?, index(1, cols)?)
        } else {
            places.next().expect("counted")
        };
        let value = T::parse(&words[indices..]).with_context(|| {
            format!(
                "line {number}, column {}: {:?} is no {} number",
                indices + 1,
                words[indices..].join(" "),
                T::DTYPE
            )
        })?;

        let mut add = |at: usize, value: Option<T>| {
            if bytemuck::bytes_of(&elements[at]).iter().any(|&byte| byte != 0) {
                repeat.get_or_insert(number);
            }
            let sum = value.and_then(|value| elements[at].plus(value));
            elements[at] =
                sum.with_context(|| format!("line {number}: the value passes {}", T::DTYPE))?;
            anyhow::Ok(())
        };
        add(row + col * rows, Some(value))?;
        if symmetry != Symmetry::General && row != col {
            add(col + row * rows, value.mirrored(symmetry))?;
        }
    }
    Ok(repeat)
}
