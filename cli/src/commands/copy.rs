//! `inbounds copy`.

use crate::args::{CopyArgs, Options};
use crate::example;
use crate::selection::Selection;
use crate::session::Session;
use anyhow::{Context, Result, ensure};
use inbounds::{Complex, Device, Element, Layout, Tensor, ops};
use inbounds_io::{Array, Order, Source};
use ndarray::{ArrayViewD, ArrayViewMut1, Zip};

pub(crate) fn run(args: &CopyArgs, options: &Options) -> Result<()> {
    let (mut slices, mut order) = (args.slice.clone(), args.permute.clone());
    if let Some((_, shape)) = args.input.as_ref().and_then(Source::peek) {
        let part = Selection::new(&shape, slices.as_ref(), order.as_ref()).context("copy")?.shape();
        options.check_output(&part)?;
    }
    let mut input = match &args.input {
        Some(source) => source.load(options.text())?,
        None => example::random("IN", &[50, 70, 90], 1.0, &mut fastrand::Rng::with_seed(1))?,
    };
    if args.input.is_none() && slices.is_none() && order.is_none() {
        (slices, order) = ("1:,::-1,:".parse().ok(), "2,0,1".parse().ok());
    }
    let selection =
        Selection::new(input.shape(), slices.as_ref(), order.as_ref()).context("copy")?;
    options.dtype.map_or(Ok(()), |dtype| input.convert(dtype))?;

    let (dtype, shape) = (input.array.dtype(), selection.shape());
    let session = Session::open(options, args.input.is_none(), &shape)?;
    session.report("copy", format_args!("{:?} to {shape:?}, {dtype}", input.shape()))?;
    // Only the size of an element matters.
    let result = match dtype.size() {
        1 => copy::<u8>(&session, input.array, &selection),
        2 => copy::<u16>(&session, input.array, &selection),
        4 => copy::<u32>(&session, input.array, &selection),
        8 => copy::<u64>(&session, input.array, &selection),
        _ => copy::<Complex<f64>>(&session, input.array, &selection),
    }?;
    session.deliver(&[("result".to_owned(), result)])
}

fn copy<T: Element>(session: &Session<'_>, input: Array, selection: &Selection) -> Result<Array> {
    let (device, dtype, shape) = (&session.device, input.dtype(), selection.shape());
    let (part, within) = selection.crop(input.view::<T>());
    let (from, strides) = upload(device, part, input.order())?;
    // The simulator's memory is the host's, so no copy is kept longer than it is needed.
    let input = session.checks().then_some(input);

    let mut to = device.unwritten([shape.iter().product()])?;
    session.run(|| {
        within.layouts(&strides).try_for_each(|layouts| {
            let [source, target] = layouts?;
            ops::copy(from.view_as(source)?, to.view_as_mut(target)?)
        })
    })?;
    drop(from);
    let mut result = Array::zeros(dtype, &shape, Order::C)?;
    to.view().download_into(&mut ArrayViewMut1::from(result.elements_mut::<T>()))?;

    if let Some(input) = input {
        let differs = |a, b| usize::from(bytemuck::bytes_of::<T>(a) != bytemuck::bytes_of::<T>(b));
        let both = Zip::from(result.view()).and(selection.of(input.view()));
        let wrong = both.fold(0, |wrong, a, b| wrong + differs(a, b));
        ensure!(wrong == 0, "the check against the reference failed: {wrong} elements differ");
        session.report("error", "0 elements differ in any bit: within bounds")?;
    }
    Ok(result)
}

/// Uploads `array` without gaps and with its axes in their `order`, and gives its strides there.
fn upload<T: Element>(
    device: &Device,
    mut array: ArrayViewD<'_, T>,
    order: Order,
) -> Result<(Tensor<T, 1>, Vec<isize>)> {
    if order == Order::Fortran {
        array = array.reversed_axes();
    }
    let mut tensor = device.unwritten([array.len()])?;
    let mut strides = vec![1; array.ndim()];
    for axis in (1..array.ndim()).rev() {
        strides[axis - 1] = strides[axis] * array.shape()[axis] as isize;
    }
    if !array.is_empty() {
        upload_at(&mut tensor, 0, array)?;
    }
    if order == Order::Fortran {
        strides.reverse();
    }
    Ok((tensor, strides))
}

fn upload_at<T: Element>(
    tensor: &mut Tensor<T, 1>,
    offset: usize,
    array: ArrayViewD<'_, T>,
) -> Result<()> {
    if array.ndim() > 6 {
        let mut parts = array.outer_iter().enumerate();
        return parts.try_for_each(|(i, part)| upload_at(tensor, offset + i * part.len(), part));
    }
    let array = (array.ndim()..6).fold(array, |array, _| array.insert_axis(ndarray::Axis(0)));
    let array = array.into_dimensionality::<ndarray::Ix6>()?;
    let dense = Layout::<6>::row_major(array.dim().into())?;
    Ok(tensor
        .view_as_mut(Layout::strided(dense.shape(), dense.strides(), offset)?)?
        .upload(&array)?)
}
