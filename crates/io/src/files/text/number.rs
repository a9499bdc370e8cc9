//! One number, as programs and people write it.

use crate::array::Value;
use inbounds_runtime::Complex;

/// Anything longer is no number, and is not worth tidying.
const LONGEST: usize = 2000;

/// What Rust's own parser takes, unless it is too large for `f64`.
#[inline]
pub(super) fn parse_plain(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok()?;
    (!value.is_infinite() || text.ends_with(['f', 'F', 'y', 'Y'])).then_some(value)
}

/// A real number with a decimal point, `nan` or `inf`. Fortran's `1D3` is `1E3`.
pub(in crate::files) fn parse_real(text: &str) -> Option<f64> {
    parse_plain(text).or_else(|| {
        // Some C libraries write a NaN's kind, as in `-nan(ind)`.
        let text = text.strip_suffix("(ind)").filter(|text| text.ends_with("nan")).unwrap_or(text);
        parse_plain(&text.replace(['d', 'D'], "e"))
    })
}

/// A real number, or a complex one as `1+2j`, `1 + 2i`, `1 + 2im`, `2j` or `(1+2j)`.
pub fn parse_number(text: &str) -> Option<Value> {
    if text.len() > LONGEST {
        return None;
    }
    let text = text.replace('\u{2212}', "-");
    let text = text.trim();
    if let Some(value) = parse_real(text) {
        return Some(Value::Real(value));
    }
    // `(5)` is not taken: an accountant means -5.
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    let units = ["i", "j", "I", "J", "*im", "im"];
    let parts = units.iter().find_map(|unit| inner.trim().strip_suffix(unit))?;
    let is_sign = |&(at, _): &(usize, &str)| {
        !parts[..at].ends_with(['e', 'E', 'd', 'D']) && !parts[..at].trim_end().ends_with('+')
    };
    let (re, im) = match parts.rmatch_indices(['+', '-']).find(is_sign) {
        None | Some((0, _)) => (0.0, parse_real(parts)?),
        Some((at, sign)) => {
            // NumPy can write `1+-2j`, and pad either part.
            let im = parse_real(parts[at + 1..].trim_start())?;
            (parse_real(parts[..at].trim_end())?, if sign == "-" { -im } else { im })
        }
    };
    Some(Value::Complex(Complex::new(re, im)))
}

/// A cell's number, which may have a decimal comma or be a truth value.
pub(super) fn parse_cell(text: &str) -> Option<Value> {
    if let Some(truth) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)) {
        return Some(Value::Real(truth as f64));
    }
    if !text.contains(',') {
        return parse_plain(text).map(Value::Real).or_else(|| parse_number(text));
    }
    let between_digits = |(at, _): (usize, &str)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit())
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    if text.contains('.') || !text.match_indices(',').all(between_digits) {
        return None;
    }
    parse_cell(&text.replace(',', "."))
}

/// Whether `text` is only digits, after any sign.
pub(super) fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `mark` could be separating thousands in `text`, as in `12,345`.
pub(super) fn may_be_grouped(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(head, tail)| {
        let tail = tail.split(['.', ',', mark]).next().unwrap_or_default();
        head.len() <= 3
            && !head.starts_with('0')
            && tail.len() == 3
            && is_integer(head)
            && is_integer(tail)
    })
}

/// What to do about `text`, if it is a number that cannot be read or stands for one. A label is neither.
pub(super) fn flaw(text: &str) -> Option<&'static str> {
    const MISSING: [&str; 8] = ["na", "n/a", "<na>", "null", "none", "missing", "-", "?"];
    const GROUPING: [char; 7] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '\u{fffd}'];
    let bare = text.trim_matches(|c: char| !c.is_alphanumeric() && c != '#');
    if is_spreadsheet_error(text)
        || text.starts_with("Err:")
        || MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
    {
        Some(": write nan for a missing value")
    } else if text.parse::<f64>().is_ok() {
        Some(" that float64 can hold")
    } else if GROUPING.iter().any(|&mark| may_be_grouped(bare, mark)) {
        Some(": save the numbers without separators between thousands")
    } else {
        parse_cell(bare).map(|_| "")
    }
}

/// Whether `text` starts with what a spreadsheet writes for a failed formula, in any language: `#DIV/0!`,
/// `#N/D`, `#NV`.
pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return false };
    let (word, after) =
        rest.split_at(rest.find([' ', '\t', ',', ';', '|', '"']).unwrap_or(rest.len()));
    let is_prose =
        after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic));
    let is_short = word == "NV" || word.chars().count() == 3 && word.contains('/');
    let is_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    is_capitals && !is_prose && (is_short || word.ends_with(['!', '?']))
}
