//! Parsers for the options whose values the libraries define, and for numbers with limits.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use inbounds::ops::beamform::{Method, Taper};
use inbounds::ops::train::{Loss, Optimizer};
use inbounds::ops::{Activation, Precision};
use inbounds_io::{DType, Decimal, NumberedHeader};

/// Takes each of `values` by its name, which the help shows with any description.
fn one_of<T: Copy + Send + Sync + 'static>(
    values: &'static [T],
    describe: fn(T) -> (&'static str, Option<&'static str>),
) -> impl TypedValueParser<Value = T> {
    let listed = values.iter().map(|&value| describe(value));
    let listed = listed
        .map(|(name, help)| help.into_iter().fold(PossibleValue::new(name), PossibleValue::help));
    PossibleValuesParser::new(listed).map(move |name| {
        *values.iter().find(|&&value| describe(value).0 == name).expect("a listed name")
    })
}

pub(crate) fn dtype() -> impl TypedValueParser<Value = DType> {
    one_of(DType::ALL, |dtype| (dtype.name(), None))
}

pub(crate) fn activation() -> impl TypedValueParser<Value = Activation> {
    one_of(Activation::ALL, |activation| (activation.name(), None))
}

pub(crate) fn hidden_activation() -> impl TypedValueParser<Value = Activation> {
    use Activation::{Gelu, None as Identity, Relu, Sigmoid, Tanh};
    one_of(&[Identity, Relu, Tanh, Sigmoid, Gelu], |activation| (activation.name(), None))
}

pub(crate) fn optimizer() -> impl TypedValueParser<Value = Optimizer> {
    one_of(Optimizer::ALL, |optimizer| (optimizer.name(), None))
}

pub(crate) fn loss() -> impl TypedValueParser<Value = Loss> {
    one_of(Loss::ALL, |loss| (loss.name(), None))
}

pub(crate) fn taper() -> impl TypedValueParser<Value = Taper> {
    one_of(Taper::ALL, |taper| (taper.name(), None))
}

pub(crate) fn precision() -> impl TypedValueParser<Value = Precision> {
    one_of(Precision::ALL, |precision| {
        let help = match precision {
            Precision::Exact => Some("The operands as they are"),
            Precision::Split => {
                Some("As accurate as exact in float32, and faster on large matrices")
            }
            Precision::Tf32 => Some("Operands rounded to 11 binary digits"),
            Precision::Bf16 => Some("Operands rounded to 8 binary digits"),
            _ => None,
        };
        (precision.name(), help)
    })
}

pub(crate) fn method(offered: &'static [Method]) -> impl TypedValueParser<Value = Method> {
    one_of(offered, |method| {
        let help = match method {
            Method::Iaa => {
                Some("The iterative adaptive approach: sharp, from one snapshot or more")
            }
            Method::DelayAndSum => Some("Delay-and-sum"),
            Method::Capon => Some("Capon's: sharp, from as many snapshots as elements"),
            _ => None,
        };
        (method.name(), help)
    })
}

pub(crate) fn decimal() -> impl TypedValueParser<Value = Decimal> {
    one_of(&[Decimal::Point, Decimal::Comma], |mark| {
        (if mark == Decimal::Point { "point" } else { "comma" }, None)
    })
}

pub(crate) fn numbered_header() -> impl TypedValueParser<Value = NumberedHeader> {
    one_of(&[NumberedHeader::Skip, NumberedHeader::Data], |what| {
        (if what == NumberedHeader::Skip { "skip" } else { "data" }, None)
    })
}

fn number(
    text: &str,
    holds: impl Fn(f64) -> bool,
    rule: &'static str,
) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value.is_finite() && holds(value)).ok_or(rule)
}

pub(crate) fn positive(text: &str) -> Result<f64, &'static str> {
    number(
        text,
        |value| (1e-30..=1e30).contains(&value),
        "it must be a number above 0, from 1e-30 to 1e30",
    )
}

pub(crate) fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("it must be a whole number, at least 1")
}

pub(crate) fn not_negative(text: &str) -> Result<f64, &'static str> {
    number(text, |value| value >= 0.0, "it must be a number, at least 0")
}

pub(crate) fn decibels(text: &str) -> Result<f64, &'static str> {
    number(text, |value| (1.0..=1000.0).contains(&value), "it must be a number from 1 to 1000")
}
