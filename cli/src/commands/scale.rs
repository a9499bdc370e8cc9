//! `inbounds scale`.

use crate::args::{Options, ScaleArgs};
use crate::example;
use crate::output::note;
use crate::selection::Selection;
use crate::session::Session;
use anyhow::{Context, Result};
use inbounds::ops::{self, ScaleElement};
use inbounds::{Complex, Tensor};
use inbounds_io::{Array, Field, Scalar, Source, Value, unify, with_unified};
use inbounds_reference::{self as reference, Precision};
use ndarray::{Array2, ArrayView1, ArrayViewMut1};

pub(crate) fn run(args: &ScaleArgs, options: &Options) -> Result<()> {
    if let Some((_, shape)) = args.input.as_ref().and_then(Source::peek) {
        Selection::new(&shape, args.slice.as_ref(), None).context("scale")?;
        options.check_output(&shape)?;
    }
    let (mut input, slices) = match &args.input {
        Some(source) => (source.load(options.text())?, args.slice.clone()),
        None => {
            let image = example::random("IN", &[480, 640], 1.0, &mut fastrand::Rng::with_seed(1))?;
            (image, args.slice.clone().or_else(|| ":,1:600".parse().ok()))
        }
    };
    let selection = Selection::new(input.shape(), slices.as_ref(), None).context("scale")?;
    let factor = args.by.unwrap_or(Value::Real(2.5));
    let field = if factor.complex().im == 0.0 { Field::Either } else { Field::Complex };
    let dtype = unify(options.dtype, field, &mut [&mut input])?;

    let (shape, part) = (input.shape(), selection.shape());
    let session = Session::open(options, args.input.is_none(), shape)?;
    session.report("scale", format_args!("{part:?} of {shape:?} by {factor}, {dtype}"))?;
    if part.contains(&0) {
        note("the slice is empty, so nothing is scaled");
    }
    let mut array = input.array;
    with_unified!(dtype, scale(&session, &mut array, &selection, factor))?;
    session.deliver(&[("result".to_owned(), array)])
}

fn scale<T: ScaleElement + Scalar>(
    session: &Session<'_>,
    array: &mut Array,
    selection: &Selection,
    asked: Value,
) -> Result<()> {
    let factor = T::from_value(asked).expect("the type is complex if the factor is");
    let (exact, rounded) = (asked.complex(), factor.value().complex());
    if exact.is_finite() && !rounded.is_finite() || exact.norm() > 0.0 && rounded.norm() == 0.0 {
        note(format_args!("in {} the factor {asked} becomes {}", T::DTYPE, factor.value()));
    }

    let (values, strides) =
        (ArrayView1::from(array.elements::<T>()), array.view::<T>().strides().to_vec());
    let work = |tensor: &mut Tensor<T, 1>| {
        selection
            .layouts(&strides)
            .try_for_each(|layouts| ops::scale(tensor.view_as_mut(layouts?[0])?, factor))
    };
    let mut tensor = session.device.upload(&values)?;
    // An example runs twice, and the values are to be scaled once.
    let mut spare = session.is_example().then(|| tensor.view().to_tensor()).transpose()?;
    let mut turns = spare.iter_mut().chain(Some(&mut tensor));
    session.run(|| turns.next().map_or(Ok(()), work))?;

    let before = session.checks().then(|| array.try_clone()).transpose()?;
    tensor.view().download_into(&mut ArrayViewMut1::from(array.elements_mut::<T>()))?;
    before.map_or(Ok(()), |before| check(session, [&before, array], selection, factor))
}

/// Compares every element, inside the slice and outside, as a row of its one or two parts.
fn check<T: Scalar>(
    session: &Session<'_>,
    [before, after]: [&Array; 2],
    selection: &Selection,
    factor: T,
) -> Result<()> {
    let parts = if T::DTYPE.is_complex() { 2 } else { 1 };
    let rows = |array: &Array| {
        let values =
            array.values().map(Value::complex).flat_map(|z| [z.re, z.im].into_iter().take(parts));
        Array2::from_shape_vec([array.len(), parts], values.collect())
    };
    let numbers =
        ndarray::Array::from_iter(0..before.len()).into_shape_with_order(before.shape())?;
    let precision =
        if T::DTYPE.is_single() { Precision::of::<f32>() } else { Precision::of::<f64>() };
    let Complex { re, im } = factor.value().complex();
    let chosen = selection.of(numbers.view()).into_iter().copied();
    let expected = reference::scale(&rows(before)?, chosen, [re, im], precision);
    session
        .check("", &expected, &rows(after)?)
        .context("scale, with elements as [number in row-major order, part]")
}
