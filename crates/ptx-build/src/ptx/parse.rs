//! Reads a PTX text as a header and a list of items.

use super::patch::ON_SM_90;
use super::{MARK, OMITTED};

/// A top-level declaration or definition.
pub(super) struct Item {
    pub(super) name: String,
    pub(super) text: String,
}

impl Item {
    fn new(text: String) -> Self {
        // A function's return value comes before its name, in parentheses.
        let head = match text.split_once(".func") {
            Some((_, rest)) if rest.trim_start().starts_with('(') => {
                rest.split_once(')').map_or(rest, |(_, rest)| rest)
            }
            _ => &text,
        };
        let name = symbols(head).next().unwrap_or_default().to_owned();
        Self { name, text }
    }

    pub(super) fn is(&self, directive: &str) -> bool {
        self.text.split_whitespace().take(2).any(|word| word == directive)
    }
}

/// The words of `text` that could name an item.
pub(super) fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "_$%.".contains(c)))
        .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c)))
}

/// The header, and the items in their order. Of the comments, only those of `inbounds-device` stay.
pub(super) fn parse(ptx: &str) -> (String, Vec<Item>) {
    let (mut header, mut items, mut text, mut depth) =
        (String::new(), Vec::new(), String::new(), 0);
    for line in ptx.lines() {
        let code = line.split("//").next().unwrap_or_default().trim_end();
        if [MARK, OMITTED, ON_SM_90].iter().any(|note| line.contains(note)) {
            text.extend([line, "\n"]);
        } else if [".version", ".target", ".address_size"].iter().any(|word| code.starts_with(word))
        {
            header.extend([code, "\n"]);
        } else if !code.is_empty() {
            text.extend([code, "\n"]);
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            if depth == 0 && code.ends_with([';', '}']) {
                items.push(Item::new(std::mem::take(&mut text)));
            }
        }
    }
    (header, items)
}
