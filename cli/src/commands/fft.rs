//! `inbounds fft`.

use crate::args::{FftArgs, Options};
use crate::example;
use crate::session::Session;
use anyhow::{Context, Result, ensure};
use inbounds::ops::{Fft, FftElement};
use inbounds_io::{Array, Field, Order, Scalar, Source, unify, with_unified};
use inbounds_reference::{Precision, fft as reference};
use ndarray::ArrayViewMut3;

pub(crate) fn run(args: &FftArgs, options: &Options) -> Result<()> {
    if let Some((name, shape)) = args.input.as_ref().and_then(Source::peek) {
        options.check_output(&result_of(args, &shape).context(name)?.1)?;
    }
    let mut input = match &args.input {
        Some(source) => source.load(options.text())?,
        None => example::random("IN", &[64, 1000], 1.0, &mut fastrand::Rng::with_seed(1))?,
    };
    let (axis, shape) = result_of(args, input.shape()).context(input.name.clone())?;
    if input.shape()[axis] == 1 && input.array.len() > 1 {
        let (given, longest) =
            (input.shape(), (0..shape.len()).max_by_key(|&axis| input.shape()[axis]).unwrap_or(0));
        crate::output::note(format_args!(
            "axis {axis} of {given:?} has one point, so nothing changes: --axis {longest} takes the longest"
        ));
    }
    let dtype = unify(options.dtype, Field::Either, &mut [&mut input])?;
    let session = Session::open(options, args.input.is_none(), &shape)?;
    session.report("fft", format_args!("{dtype} {:?} along axis {axis}", input.shape()))?;
    let result = with_unified!(dtype, transform(&session, args, &input.array, axis, &shape))?;
    session.deliver(&[("result".to_owned(), result)])
}

/// The axis, counted from 0, and the result's shape.
fn result_of(args: &FftArgs, shape: &[usize]) -> Result<(usize, Vec<usize>)> {
    let axis = if args.axis < 0 {
        shape.len().checked_add_signed(args.axis)
    } else {
        Some(args.axis as usize)
    };
    let axis = axis
        .filter(|&axis| axis < shape.len())
        .with_context(|| format!("it is {shape:?}, so it has no axis {}", args.axis))?;
    ensure!(
        shape[axis] > 0,
        "it is {shape:?}, so it has no point along axis {axis}, and needs one"
    );
    let mut result = shape.to_vec();
    result[axis] = if args.one_sided { shape[axis] / 2 + 1 } else { shape[axis] };
    Ok((axis, result))
}

fn transform<T>(
    session: &Session<'_>,
    args: &FftArgs,
    input: &Array,
    axis: usize,
    shape: &[usize],
) -> Result<Array>
where
    T: FftElement<Spectrum: Scalar> + Scalar,
{
    // Both arrays are taken in the order in which the input lies, as the axes before, the axis, and those after.
    let (before, after) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
    let (outer, inner) = if input.order() == Order::C { (before, after) } else { (after, before) };
    let x = ndarray::ArrayView3::from_shape(
        [outer, input.shape()[axis], inner],
        input.elements::<T>(),
    )?;
    let mut result = Array::zeros(T::Spectrum::DTYPE, shape, input.order())?;
    let mut spectrum =
        ArrayViewMut3::from_shape([outer, shape[axis], inner], result.elements_mut())?;

    let on_device = session.device.upload(&x)?;
    let fft = Fft::new(&on_device).axis(1).inverse(args.inverse).one_sided(args.one_sided);
    session.run(|| fft.run())?.view().download_into(&mut spectrum)?;

    if session.checks() {
        let precision =
            if T::DTYPE.is_single() { Precision::of::<f32>() } else { Precision::of::<f64>() };
        let mut exact = reference::fft(&x.mapv(|value| value.value().complex()), 1, args.inverse);
        let mut ours = spectrum.mapv(|value| value.value().complex());
        // Where infinity turns into NaN depends on the order of the sums.
        for (mut exact, mut ours) in
            exact.lanes_mut(ndarray::Axis(1)).into_iter().zip(ours.lanes_mut(ndarray::Axis(1)))
        {
            if [&exact, &ours].iter().all(|line| !line.iter().all(|value| value.is_finite())) {
                exact.fill(0.0.into());
                ours.fill(0.0.into());
            }
        }
        let expected = reference::expected(&exact, 1, shape[axis], precision);
        session
            .check("", &expected, &reference::parts(&ours, 1, shape[axis]))
            .context("fft, with elements as [line, 2 x point + part]")?;
    }
    Ok(result)
}
