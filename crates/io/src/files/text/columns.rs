//! Tells a table's columns of numbers from its labels and margins, and finds their names.

use super::TextOptions;
use super::dialect::{Dialect, comment};
use super::number::parse_cell;
use super::top::{Kind, Row};
use crate::files::Notes;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Number,
    /// Its cells are skipped.
    Label,
    /// Its cells must be empty.
    Margin,
}

/// Whether `name` is none, or what pandas or R put in place of none.
pub(super) fn is_unnamed(name: &str) -> bool {
    matches!(name, "" | "#" | "...1") || name.starts_with("Unnamed: ")
}

/// Those of `lines` that name the columns of `first`, with a name for each. The last is the one to go by.
pub(super) fn headers<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    first: &Row<'_>,
    dialect: &Dialect,
) -> Vec<Vec<&'a str>> {
    let width = first.cells.len();
    // R's write.table leaves out the cell above the labels.
    let is_r = first.cells[0].quoted && first.cells.get(1).is_some_and(|cell| !cell.quoted);
    let (mut commented, mut plain) = (Vec::new(), Vec::new());
    for (_, line) in lines {
        let mut cells: Vec<_> = dialect.cells(comment(line).unwrap_or(line)).collect();
        if cells.len() + 1 == width && is_r && cells.iter().all(|name| name.quoted) {
            cells.insert(0, Default::default());
        }
        let mut names: Vec<_> = cells.iter().map(|cell| cell.text).collect();
        let fits = names.iter().rposition(|name| !name.is_empty()).is_some_and(|last| last < width);
        names.resize(width, "");
        // An index of several columns leaves as many names out.
        let unnamed = names.iter().take_while(|name| name.is_empty()).count();
        let from = if unnamed + 1 < width { unnamed.max(1) } else { 1 };
        if fits && (from..width).all(|at| first.kinds[at] != Kind::Number || !names[at].is_empty())
        {
            match comment(line) {
                None => plain.push(names),
                Some(_) if names.iter().any(|name| parse_cell(name).is_some()) => {}
                Some(_) => commented = vec![names],
            }
        }
    }
    // Names go before a row of units with gaps.
    plain.sort_by_key(|names| !names[0].is_empty());
    [commented, plain].concat()
}

/// The role of each cell in the first row of `data`.
pub(super) fn roles(
    header: Option<&Vec<&str>>,
    data: &[Row<'_>],
    options: TextOptions,
) -> Vec<Role> {
    let (first, name) = (&data[0].kinds, |at: usize| header.map_or("", |names| names[at]));
    let left = first.iter().position(|&kind| kind == Kind::Number).unwrap_or(0);
    let is_text = |at: usize| {
        let mut cells =
            data.iter().filter_map(|row| Some((row.kinds.get(at)?, row.cells[at].text)));
        cells.clone().all(|(&kind, _)| kind != Kind::Number)
            && cells.any(|(&kind, text)| kind == Kind::Text && text.contains(char::is_alphanumeric))
    };
    // An index has no name, beside columns that have one.
    let index =
        header.and_then(|names| names.iter().position(|name| !is_unnamed(name))).unwrap_or(0);
    let is_label = |at: usize| match options.label_columns {
        Some(count) => at < count || at > left && !name(at).is_empty() && is_text(at),
        None if at < index && data.iter().any(|row| row.kinds.get(at) != Some(&Kind::Empty)) => {
            true
        }
        None => {
            (!name(at).is_empty() || at < left && (data.len() > 1 || data[0].line > 1))
                && is_text(at)
        }
    };
    let mut roles: Vec<_> =
        (0..first.len()).map(|at| if is_label(at) { Role::Label } else { Role::Number }).collect();
    // A column with a name is no margin, even if it is empty.
    let is_used = |&at: &usize| {
        roles[at] == Role::Number && (first[at] != Kind::Empty || !is_unnamed(name(at)))
    };
    let mut used = (0..first.len()).filter(is_used);
    let inside = used.clone().next().unwrap_or(0)..=used.next_back().unwrap_or(first.len());
    for (_, role) in roles
        .iter_mut()
        .enumerate()
        .filter(|(at, role)| **role == Role::Number && !inside.contains(at))
    {
        *role = Role::Margin;
    }
    roles
}

/// Notes what is skipped: the rows `above` the data, down to line `top`, and the columns that hold no numbers.
pub(super) fn describe(
    above: &[Row<'_>],
    top: usize,
    header: Option<&Vec<&str>>,
    roles: &[Role],
    options: TextOptions,
    notes: &mut Notes,
) {
    let with = |role| (1..=roles.len()).filter(move |number| roles[number - 1] == role);
    let (names, count) = (above.last().map_or(0, Row::filled), with(Role::Number).count());
    let misfit = match header.is_none() && names > 1 && names != count {
        true => format!(": it has {names} names, and all {count} columns below are read as data"),
        false => String::new(),
    };
    match above.first().map_or(1, |row| row.line) {
        _ if top == 0 => {}
        from if from == top => notes.push(format!("skipping the header on line {top}{misfit}")),
        from => {
            notes.push(format!("skipping the title and header on lines {from} to {top}{misfit}"))
        }
    }
    match &with(Role::Label).map(|number| number.to_string()).collect::<Vec<_>>()[..] {
        [] => {}
        [one] => notes.push(format!("skipping the row labels in column {one}")),
        many => notes.push(format!("skipping the row labels in columns {}", many.join(", "))),
    }
    if roles.contains(&Role::Margin) {
        notes.push("skipping the empty columns at its edge".to_owned());
    }
    if let (Some(names), Role::Number, None) = (header, roles[0], options.label_columns)
        && count > 1
        && ["id", "index", "idx", "no", "no.", "row"].contains(&&*names[0].to_lowercase())
    {
        notes.push(format!(
            "taking the column {:?} as data: if it holds labels, give `--label-columns 1`",
            names[0]
        ));
    }
}
