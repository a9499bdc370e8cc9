//! Reads records on the host.

use super::render::{Argument, Token, format};
use super::{Tag, Writer};
use std::string::String;
use std::vec::Vec;

const TAGS: [Tag; 14] = {
    use Tag::*;
    [Format, Argument, Text, Str, Unsigned, I8, I16, I32, I64, F32, F64, Bool, Char, Complex]
};

/// The tokens of `record`, up to any cut.
fn tokens(mut record: &[u8]) -> impl Iterator<Item = Token> {
    core::iter::from_fn(move || {
        let (&tag, rest) = record.split_first()?;
        let (tag, (&number, rest)) =
            (TAGS.into_iter().find(|&known| known as u8 == tag)?, rest.split_first_chunk()?);
        let number = u64::from_le_bytes(number);
        let has_text = matches!(tag, Tag::Format | Tag::Argument | Tag::Text | Tag::Str);
        let text;
        (text, record) = rest.split_at(if has_text { rest.len().min(number as usize) } else { 0 });
        Some(Token { tag, number, text: String::from_utf8_lossy(text).into_owned() })
    })
}

/// The text of a record.
pub fn render(record: &[u8]) -> String {
    let mut parts: Vec<(String, Vec<Argument>)> = Vec::new();
    for token in tokens(record) {
        match (token.tag, parts.last_mut()) {
            (Tag::Format, _) => parts.push((token.text, Vec::new())),
            (Tag::Argument, Some((_, arguments))) => {
                arguments.push(Argument { name: token.text, tokens: Vec::new() })
            }
            (_, Some((_, arguments))) => {
                if let Some(last) = arguments.last_mut() {
                    last.tokens.push(token);
                }
            }
            _ => {}
        }
    }
    parts.iter().map(|(text, arguments)| format(text, arguments)).collect()
}

/// The text of each record in `log`, and whether it is for standard error.
pub fn logged(mut log: &[u8]) -> impl Iterator<Item = (String, bool)> {
    core::iter::from_fn(move || {
        let (&head, rest) = log.split_first_chunk::<8>()?;
        let [len, is_error] = bytemuck::cast::<_, [u32; 2]>(head).map(|word| word as usize);
        log = rest.get(len.next_multiple_of(8)..).filter(|_| len > 0)?;
        Some((render(&rest[..len]), is_error != 0))
    })
}

/// The text of the record that `write` makes.
pub fn rendered(write: impl Fn(&mut Writer)) -> String {
    let mut out = Writer { place: Vec::new() };
    write(&mut out);
    render(&out.place)
}
