//! Comments, cutting lines into cells, and finding the delimiter that does it.

use super::number::{is_spreadsheet_error, parse_cell};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use std::cell::RefCell;

/// As a delimiter: any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

/// What follows the mark, if `line` starts with that of a comment.
pub(super) fn comment(line: &str) -> Option<&str> {
    let start = line.trim_start().trim_start_matches('"');
    let text = ["#", "%", "//"].iter().find_map(|mark| start.strip_prefix(mark));
    text.filter(|_| !is_spreadsheet_error(start))
}

/// `line` without a comment after its numbers. In a name or a label, as in `Run #1`, `#` starts none.
pub(super) fn without_remark(line: &str) -> &str {
    let is_numbers =
        line.trim_start().starts_with(|c: char| c.is_ascii_digit() || "+-.(".contains(c));
    let starts_remark = |&at: &usize| {
        is_numbers && line[..at].ends_with([' ', '\t']) && !is_spreadsheet_error(&line[at..])
    };
    let remark = memchr::memchr_iter(b'#', line.as_bytes()).find(starts_remark);
    remark.map_or(line, |at| line[..at].trim_end())
}

/// The text of a cell, without the quotes and blanks around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell<'a> {
    pub(super) text: &'a str,
    pub(super) quoted: bool,
}

pub(super) struct Dialect {
    pub(super) delimiter: u8,
    reader: RefCell<Reader>,
}

impl Dialect {
    pub(super) fn new(delimiter: u8) -> Self {
        let also = Terminator::Any(if delimiter == BLANKS { b'\t' } else { b'\n' });
        let reader = ReaderBuilder::new().delimiter(delimiter).terminator(also).build();
        Self { delimiter, reader: reader.into() }
    }

    /// The one that makes the most lines of `sample` all numbers, and then cuts a number off the most.
    /// `1,5` is so two numbers, unless `decimal_comma` is set. `None` if no line has a number.
    pub(super) fn find(sample: &[(usize, &str)], decimal_comma: bool) -> Option<Self> {
        const CELLS: usize = 32;
        let scored = |dialect: Self| {
            let (mut whole, mut cut) = (0, 0);
            for (_, line) in sample {
                let cells: Vec<_> = dialect.cells(line).take(CELLS).collect();
                let filled = cells.iter().filter(|cell| !cell.text.is_empty());
                let numbers = filled.clone().filter(|cell| parse_cell(cell.text).is_some()).count();
                let is_whole = numbers > 0 && numbers == filled.count();
                if is_whole && whole == 0 {
                    // The numbers in a header say nothing.
                    cut = 0;
                }
                whole += usize::from(is_whole);
                cut += usize::from(numbers > 0 && cells.len() > 1);
            }
            let allowed = !(decimal_comma && dialect.delimiter == b',');
            (whole + cut > 0).then_some(((whole, allowed, cut), dialect))
        };
        // The last wins a tie, so two tabs in a row are an empty cell, and a label may have spaces.
        let dialects = [BLANKS, b',', b'|', b';', b'\t'].map(Self::new).into_iter();
        dialects.filter_map(scored).max_by_key(|&(score, _)| score).map(|(_, dialect)| dialect)
    }

    /// Where the delimiter after the first cell of `line` is.
    fn end_of_cell(&self, line: &str) -> Option<usize> {
        let blanks = self.delimiter == BLANKS;
        if !line.starts_with('"') {
            // NumPy pads a complex number inside its brackets.
            let at = if blanks && line.starts_with('(') { line.find(')').unwrap_or(0) } else { 0 };
            let ends = |byte| byte == self.delimiter || blanks && byte == b'\t';
            return line[at..].bytes().position(ends).map(|after| at + after);
        }
        let (mut reader, mut at) = (self.reader.borrow_mut(), 0);
        reader.reset();
        while at < line.len() {
            let (state, read, _) = reader.read_field(&line.as_bytes()[at..], &mut [0; 32]);
            at += read;
            if let ReadFieldResult::Field { .. } = state {
                return Some(at - 1);
            }
        }
        None
    }

    pub(super) fn cells<'a>(&self, line: &'a str) -> impl Iterator<Item = Cell<'a>> {
        let blanks = self.delimiter == BLANKS;
        let mut rest = Some(if blanks { line.trim() } else { line });
        std::iter::from_fn(move || {
            let line =
                if blanks { rest?.trim_ascii_start() } else { rest?.trim_start_matches(' ') };
            let end = self.end_of_cell(line);
            rest = end.map(|end| &line[end + 1..]);
            let text = line[..end.unwrap_or(line.len())].trim_ascii();
            let inner = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            Some(Cell { text: inner.map_or(text, str::trim_ascii), quoted: inner.is_some() })
        })
    }

    /// Whether a row holds nothing. pandas writes a lone missing value as `""`, which is a cell.
    pub(super) fn is_empty_row(&self, line: &str) -> bool {
        self.cells(line).all(|cell| cell.text.is_empty()) && line.trim() != "\"\""
    }
}
