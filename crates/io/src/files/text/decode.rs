//! From a file's bytes to lines of text.

use crate::array::check_memory;
use crate::report;
use anyhow::{Context, Result, ensure};
use std::io::Read;

/// All of `file` as text. It may be UTF-8, UTF-16, or any encoding in which numbers are ASCII.
pub(in crate::files) fn decode(mut file: impl Read, len: u64) -> Result<String> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(check_memory("its text", len.into())?)
        .context("there is too little memory")?;
    file.read_to_end(&mut bytes)?;
    let unit: Option<fn([u8; 2]) -> u16> = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(u16::from_be_bytes),
        _ => None,
    };
    let mut text = match unit {
        Some(unit) => {
            let (pairs, rest) = bytes.as_chunks();
            ensure!(rest.is_empty(), "it is cut short within a UTF-16 character");
            let letters = char::decode_utf16(pairs.iter().map(|&pair| unit(pair)));
            letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
        None => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    ensure!(
        memchr::memchr(0, text.as_bytes()).is_none(),
        "it is not text in UTF-8 or UTF-16: does its name have the right ending?"
    );
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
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
