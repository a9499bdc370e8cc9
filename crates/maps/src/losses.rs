//! The picture of a training run.

use crate::plot::{Content, Curve, Panel};

/// The loss against the step. A long run shows means of neighbouring steps.
pub fn loss_curve(losses: &[f64]) -> Panel {
    const MOST_POINTS: usize = 2000;
    let each = losses.len().div_ceil(MOST_POINTS).max(1);
    let point = |(at, part): (usize, &[f64])| {
        ((at * each + 1) as f64, (part.iter().sum::<f64>() / part.len() as f64).max(1e-30).log10())
    };
    let points = Vec::from_iter(losses.chunks(each).enumerate().map(point));
    let levels = || points.iter().map(|point| point.1);
    let span =
        levels().reduce(f64::min).unwrap_or(0.0) - 0.05..levels().reduce(f64::max).unwrap_or(0.0);
    let curves = vec![Curve { name: String::new(), points }];
    Panel(Content::Curves {
        title: "training".to_owned(),
        labels: ["step", "log10 of the loss"],
        curves,
        span,
    })
}
