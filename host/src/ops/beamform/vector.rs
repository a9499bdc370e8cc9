//! Vectors in space.

use crate::Complex;
use std::f64::consts::TAU;

pub(super) type Vector = [f64; 3];

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn norm(a: Vector) -> f64 {
    a[0].hypot(a[1]).hypot(a[2])
}

pub(super) fn times(a: Vector, factor: f64) -> Vector {
    a.map(|part| part * factor)
}

/// `a + factor * b`.
pub(super) fn plus(a: Vector, factor: f64, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] + factor * b[axis])
}

/// The part of `a` at right angles to all of `others`, which are independent.
pub(super) fn across(a: Vector, others: &[Vector]) -> Vector {
    let Some((&last, rest)) = others.split_last() else { return a };
    let (a, last) = (across(a, rest), across(last, rest));
    plus(a, -dot(a, last) / dot(last, last), last)
}

/// The phase at `position` of a wave from `direction`.
pub(super) fn phase(position: Vector, direction: Vector) -> Complex<f64> {
    turned(dot(position, direction))
}

/// `exp(2 pi j turns)`.
pub(super) fn turned(turns: f64) -> Complex<f64> {
    Complex::cis(TAU * (turns - turns.round()))
}
