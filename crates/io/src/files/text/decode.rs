//! From a file's bytes to lines of text.

use crate::report;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;

/// A byte-order mark decides the encoding. Without one, zeros between the first letters mean UTF-16.
pub(in crate::files) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = match bytes {
        [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    unmarked.decode(bytes).0
}

/// Each line with its number, from 1. A line ends in LF, CRLF or CR.
pub(in crate::files) fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    const REPORTED_BYTES: usize = 1 << 20;
    let mut reported = text.len();
    (1..).map_while(move |number| {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes())
            .or((!text.is_empty()).then_some(text.len()))?;
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        if reported - text.len() >= REPORTED_BYTES {
            report::listener().advance(std::mem::replace(&mut reported, text.len()) - text.len());
        }
        Some((number, line))
    })
}

/// The numbers of LFs and of CRs. Counting them is far quicker than parsing.
pub(in crate::files) fn line_ends(text: &str) -> [usize; 2] {
    [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, text.as_bytes()).count())
}
