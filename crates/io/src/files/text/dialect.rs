//! Cutting lines into cells, and finding the delimiter that does it.

use super::number::{is_spreadsheet_error, parse_cell};

/// As a delimiter: any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

/// A line without any comment, unless nothing else is on it.
#[inline]
pub(super) fn content((number, line): (usize, &str)) -> Option<(usize, &str)> {
    if matches!(line.as_bytes(), [b'0'..=b'9' | b'-', rest @ ..] if !rest.contains(&b'#')) {
        return Some((number, line));
    }
    let start = line.trim_start().trim_start_matches('"');
    if start.starts_with('%')
        || start.starts_with("//")
        || start.starts_with('#') && !is_spreadsheet_error(start)
    {
        return None;
    }
    // In a name or a label, as in `Run #1`, it starts no comment.
    let is_numbers =
        line.trim_start().starts_with(|c: char| c.is_ascii_digit() || "+-.(".contains(c));
    let is_comment = |&at: &usize| {
        is_numbers && line[..at].ends_with([' ', '\t']) && !is_spreadsheet_error(&line[at..])
    };
    let comment = memchr::memchr_iter(b'#', line.as_bytes()).find(is_comment);
    let line = comment.map_or(line, |at| line[..at].trim_end());
    (!line.trim_start_matches(' ').is_empty()).then_some((number, line))
}

/// The text of a cell, without the quotes and blanks around it.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub(super) text: &'a str,
    pub(super) quoted: bool,
}

pub(super) fn cells(line: &str, delimiter: u8) -> impl Iterator<Item = Cell<'_>> {
    let mut rest = Some(if delimiter == BLANKS { line.trim() } else { line });
    let ends_cell = move |byte: u8| byte == delimiter || delimiter == BLANKS && byte == b'\t';
    std::iter::from_fn(move || {
        let line = rest?;
        let line = if delimiter == BLANKS {
            line.trim_ascii_start()
        } else {
            line.trim_start_matches(' ')
        };
        let mut in_quotes = false;
        let end = match line.as_bytes() {
            [b'"', ..] => line.bytes().position(|byte| {
                in_quotes ^= byte == b'"';
                !in_quotes && ends_cell(byte)
            }),
            // A complex number may be padded inside its brackets.
            [b'(', ..] if delimiter == BLANKS => {
                let close = line.find(')').unwrap_or(0);
                line.bytes().skip(close).position(ends_cell).map(|after| close + after)
            }
            _ => line.bytes().position(ends_cell),
        };
        rest = end.map(|end| &line[end + 1..]);
        let text = line[..end.unwrap_or(line.len())].trim_ascii();
        Some(match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(inner) => Cell { text: inner.trim_ascii(), quoted: true },
            None => Cell { text, quoted: false },
        })
    })
}

/// Whether a row holds nothing. pandas writes a lone missing value as `""`, which is a cell.
pub(super) fn is_empty_row(line: &str, delimiter: u8) -> bool {
    cells(line, delimiter).all(|cell| cell.text.is_empty()) && line.trim() != "\"\""
}

/// The delimiter that makes the most lines of `sample` all numbers, and then the most numbers.
///
/// `1,5` is so two numbers, unless `decimal_comma` is set.
pub(super) fn find_delimiter(sample: &[(usize, &str)], decimal_comma: bool) -> u8 {
    const CELLS: usize = 32;
    let score = |&delimiter: &u8| {
        let (mut whole_lines, mut numbers) = (0, 0);
        for (_, line) in sample {
            let filled = cells(line, delimiter).take(CELLS).filter(|cell| !cell.text.is_empty());
            let (all, good) = filled.fold((0, 0), |(all, good), cell| {
                (all + 1, good + usize::from(parse_cell(cell.text).is_some()))
            });
            whole_lines += usize::from(good > 0 && good == all);
            numbers += good;
        }
        (whole_lines, !(decimal_comma && delimiter == b','), numbers)
    };
    // The last wins a tie, so that two tabs in a row are an empty cell.
    [b'|', b',', BLANKS, b';', b'\t'].into_iter().max_by_key(score).expect("there are delimiters")
}
