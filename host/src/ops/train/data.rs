//! Checks samples and their targets, and scores a network's outputs against them.

use super::{Loss, refuse};
use crate::ops::TrainElement;
use crate::{ErrorKind, Result};
use ndarray::{Array2, ArrayView1};

/// How well a network does on some samples.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The mean loss.
    pub loss: f64,
    /// The share of the samples whose likeliest class is the right one. The squared loss has none.
    pub accuracy: Option<f64>,
}

pub(super) fn check_finite<T: TrainElement>(name: &str, values: &Array2<T>) -> Result<()> {
    let part = if name == "X" { "feature" } else { "output" };
    match values.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((sample, column), &value)) => refuse(
            ErrorKind::Value,
            format!(
                "{name} is {} in sample {sample}, {part} {column}, both counted from 0: fill it in, or leave that sample out",
                value.into()
            ),
        ),
        None => Ok(()),
    }
}

/// Checks that `y` suits so many `samples` and `outputs`.
pub(super) fn check_targets<T: TrainElement>(
    y: &Array2<T>,
    samples: usize,
    outputs: usize,
    loss: Loss,
) -> Result<()> {
    let (rows, columns) = y.dim();
    if rows != samples {
        return refuse(ErrorKind::Shape, format!("X has {samples} samples, and Y has {rows}"));
    }
    if columns != outputs && (columns != 1 || loss == Loss::Squared) {
        return refuse(
            ErrorKind::Shape,
            format!(
                "Y has {columns} values for each sample, and the last layer has {outputs} units"
            ),
        );
    }
    check_finite("Y", y)?;
    for (sample, row) in y.rows().into_iter().enumerate().filter(|_| loss == Loss::CrossEntropy) {
        let (values, first) = (|| row.iter().map(|&value| value.into()), Into::<f64>::into(row[0]));
        let problem = if columns == outputs
            && !values().all(|value: f64| (0.0..=1.0).contains(&value))
        {
            match outputs {
                1 => format!("is {first}, and one output takes labels from 0 to 1"),
                _ => "has a value outside 0 to 1, so it is neither one-hot nor probabilities"
                    .to_owned(),
            }
        } else if columns < outputs
            && (first.fract() != 0.0 || !(0.0..outputs as f64).contains(&first))
        {
            format!("is {first}, and {outputs} outputs take the class numbers 0 to {}", outputs - 1)
        } else if columns > 1 && (values().sum::<f64>() - 1.0).abs() > 0.01 {
            format!("adds up to {}, and a one-hot row adds up to 1", values().sum::<f64>())
        } else {
            continue;
        };
        return refuse(
            ErrorKind::Value,
            format!("Y of sample {sample}, counted from 0, {problem}"),
        );
    }
    Ok(())
}

/// Of the last layer's `sums`, for a `y` that is checked.
pub(super) fn score<T: TrainElement>(sums: &Array2<T>, y: &Array2<T>, loss: Loss) -> Score {
    let (sums, y, count) =
        (sums.mapv(Into::<f64>::into), y.mapv(Into::<f64>::into), sums.nrows() as f64);
    if loss == Loss::Squared {
        return Score { loss: (&sums - &y).pow2().sum() / sums.len() as f64, accuracy: None };
    }
    let likeliest = |row: ArrayView1<'_, f64>| {
        (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best })
    };
    let (mut total, mut right) = (0.0, 0);
    for (sums, y) in sums.rows().into_iter().zip(y.rows()) {
        // A sigmoid is a softmax beside a sum of 0.
        let pair = [[0.0, sums[0]], [1.0 - y[0], y[0]]];
        let [sums, y] = if sums.len() == 1 {
            [0, 1].map(|i| ArrayView1::from(&pair[i]))
        } else {
            [sums.view(), y.view()]
        };
        let top = sums[likeliest(sums)];
        let normaliser = top + sums.iter().map(|sum| (sum - top).exp()).sum::<f64>().ln();
        let class = if y.len() == 1 { y[0] as usize } else { likeliest(y) };
        total += if y.len() == 1 {
            normaliser - sums[class]
        } else {
            normaliser * y.sum() - sums.dot(&y)
        };
        right += usize::from(likeliest(sums) == class);
    }
    Score { loss: total / count, accuracy: Some(right as f64 / count) }
}
