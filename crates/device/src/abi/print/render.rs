//! `format!` at run time. The compiler has checked the format string, in the host's build of the kernel.

use super::Tag;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

pub(super) struct Token {
    pub(super) tag: Tag,
    pub(super) number: u64,
    pub(super) text: String,
}

pub(super) struct Argument {
    pub(super) name: String,
    pub(super) tokens: Vec<Token>,
}

/// The arguments of one format string, and the position of the next that goes unnamed.
struct Arguments<'a> {
    all: &'a [Argument],
    next: usize,
}

impl<'a> Arguments<'a> {
    /// One that a full record has lost has no tokens.
    fn take(&mut self, name: &str) -> &'a [Token] {
        self.next += usize::from(name.is_empty());
        let position = if name.is_empty() { Some(self.next - 1) } else { name.parse().ok() };
        let position = position.or_else(|| self.all.iter().position(|known| known.name == name));
        position.and_then(|position| self.all.get(position)).map_or(&[], |found| &found.tokens)
    }

    /// Takes a width or precision from the start of `text`: digits, or a name and `$`.
    fn count(&mut self, text: &mut &str) -> Option<usize> {
        let count = if let Some((name, rest)) =
            text.split_once('$').filter(|(name, _)| !name.contains('.'))
        {
            *text = rest;
            self.take(name).first()?.number
        } else if let Some(rest) = text.strip_prefix('*') {
            *text = rest;
            self.take("").first()?.number
        } else {
            let digits;
            (digits, *text) =
                text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
            digits.parse().ok()?
        };
        // As in `core`.
        Some(count.min(u16::MAX.into()) as usize)
    }
}

/// What follows the colon in `{:>+#08.3e}`.
#[derive(Clone, Copy)]
struct Spec<'a> {
    fill: char,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
    kind: &'a str,
}

impl<'a> Spec<'a> {
    fn parse(mut text: &'a str, arguments: &mut Arguments<'_>) -> Self {
        let is_align = |c: &char| "<^>".contains(*c);
        let (first, second) = (text.chars().next(), text.chars().nth(1));
        let fill = second.filter(is_align).and(first);
        let align = second.filter(is_align).or(first.filter(is_align));
        text = &text[fill.iter().chain(&align).map(|c| c.len_utf8()).sum::<usize>()..];
        let mut flag = |flag: char| {
            let rest = text.strip_prefix(flag).filter(|rest| !rest.starts_with('$'));
            rest.map(|rest| text = rest).is_some()
        };
        let [plus, _, alternate, zero] = ['+', '-', '#', '0'].map(&mut flag);
        let width = arguments.count(&mut text).unwrap_or(0);
        let precision = text.strip_prefix('.').and_then(|rest| {
            text = rest;
            arguments.count(&mut text)
        });
        Self {
            fill: fill.unwrap_or(' '),
            align,
            plus,
            alternate,
            zero,
            width,
            precision,
            kind: text.trim(),
        }
    }

    /// One number or string, before its sign and padding.
    fn bare(self, Token { tag, number, text }: &Token) -> String {
        macro_rules! show {
            ($value:expr; $($kind:pat => $plain:literal, $precise:literal),+) => {
                match (self.kind, self.precision) {$(
                    ($kind, None) => format!($plain, $value),
                    ($kind, Some(precision)) => format!($precise, $value, precision),
                )+}
            };
        }
        macro_rules! number {
            ($value:expr) => {
                show!($value; "" => "{}", "{:.1$}", "e" => "{:e}", "{:.1$e}", "E" => "{:E}", "{:.1$E}", _ => "{:?}", "{:.1$?}")
            };
        }
        macro_rules! integer {
            ($value:expr) => {{
                let prefix = |prefix| if self.alternate { prefix } else { "" };
                match self.kind.trim_end_matches('?') {
                    "x" => format!("{}{:x}", prefix("0x"), $value),
                    "X" => format!("{}{:X}", prefix("0x"), $value),
                    "o" => format!("{}{:o}", prefix("0o"), $value),
                    "b" => format!("{}{:b}", prefix("0b"), $value),
                    _ => number!($value),
                }
            }};
        }
        match tag {
            Tag::Unsigned => integer!(number),
            Tag::I8 => integer!(*number as i8),
            Tag::I16 => integer!(*number as i16),
            Tag::I32 => integer!(*number as i32),
            Tag::I64 => integer!(*number as i64),
            Tag::F32 => number!(f32::from_bits(*number as u32)),
            Tag::F64 => number!(f64::from_bits(*number)),
            Tag::Bool => (*number != 0).to_string(),
            Tag::Char => {
                show!(char::from_u32(*number as u32).unwrap_or('?'); "" => "{}", "{:.1$}", _ => "{:?}", "{:.1$?}")
            }
            _ => show!(text; "" => "{}", "{:.1$}", _ => "{:?}", "{:.1$?}"),
        }
    }

    fn pad(self, mut text: String, is_number: bool) -> String {
        if is_number && self.plus && !text.starts_with(['-', 'N']) {
            text.insert(0, '+');
        }
        let missing = self.width.saturating_sub(text.chars().count());
        if is_number && self.zero {
            let has_prefix = self.alternate && self.kind.starts_with(['x', 'X', 'o', 'b']);
            text.insert_str(
                usize::from(text.starts_with(['+', '-'])) + 2 * usize::from(has_prefix),
                &"0".repeat(missing),
            );
            return text;
        }
        let before = match self.align.unwrap_or(if is_number { '>' } else { '<' }) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| self.fill.to_string().repeat(count);
        fill(before) + &text + &fill(missing - before)
    }

    fn value(self, token: &Token) -> String {
        self.pad(self.bare(token), !matches!(token.tag, Tag::Str | Tag::Bool | Tag::Char))
    }

    /// An argument. As with `Debug`, the options apply to each number in it.
    fn apply(self, mut tokens: &[Token]) -> String {
        let mut text = String::new();
        while let [first, rest @ ..] = tokens {
            tokens = rest;
            text += &match (first.tag, rest) {
                (Tag::Text, _) => first.text.clone(),
                (Tag::Complex, [re, im, rest @ ..]) => {
                    tokens = rest;
                    let signed = Self { plus: true, width: 0, ..self };
                    match self.kind.ends_with('?') {
                        true => {
                            format!("Complex {{ re: {}, im: {} }}", self.value(re), self.value(im))
                        }
                        false => self.pad(format!("{}{}i", self.bare(re), signed.value(im)), true),
                    }
                }
                _ => self.value(first),
            };
        }
        text
    }
}

pub(super) fn format(mut text: &str, all: &[Argument]) -> String {
    let (mut out, mut arguments) = (String::new(), Arguments { all, next: 0 });
    while let Some(brace) = text.find(['{', '}']) {
        out += &text[..brace];
        let (brace, rest) = text[brace..].split_at(1);
        if let Some(rest) = rest.strip_prefix(brace) {
            (out, text) = (out + brace, rest);
            continue;
        }
        let inside;
        (inside, text) = rest.split_once('}').unwrap_or((rest, ""));
        let (name, spec) = inside.split_once(':').unwrap_or((inside, ""));
        // The options come first, since `.*` takes the argument before the value.
        out += &Spec::parse(spec, &mut arguments).apply(arguments.take(name.trim()));
    }
    out + text
}
