//! `inbounds lu`.

use super::{Batch, Entry, examples, is_finite, judge, precision, widen};
use crate::args::{LuArgs, Options};
use crate::output::{note, warn};
use crate::session::Session;
use anyhow::{Result, bail};
use inbounds::ops::{LogDeterminant, Lu};
use inbounds_io::{Array, Destination, Field, Input, Usage, unify, with_unified};
use inbounds_reference::lu::factor_ratio;

pub(crate) fn run(args: &LuArgs, options: &Options) -> Result<()> {
    if options.output.as_ref().is_some_and(Destination::holds_one_array) {
        bail!(Usage(
            "lu gives several arrays, so -o must name an .npz or .safetensors file".to_owned()
        ));
    }
    Batch::check_header(args.a.as_ref())?;
    let inputs = match &args.a {
        Some(source) => vec![source.load(options.text())?],
        None => examples()?.map(|(a, _)| a).into(),
    };
    let batches =
        inputs.iter().map(|a| Batch::of(&a.name, a.shape())).collect::<Result<Vec<_>>>()?;
    let session = Session::open(options, args.a.is_none(), inputs[0].shape())?;
    let mut results = Vec::new();
    for (mut a, batch) in inputs.into_iter().zip(&batches) {
        let dtype = unify(options.dtype, Field::Either, &mut [&mut a])?;
        session.report("lu", format_args!("A {:?}, {dtype}", a.shape()))?;
        results.push(with_unified!(dtype, factor(&session, &a, batch))?);
    }
    session.deliver(&results[0])
}

fn factor<T: Entry>(
    session: &Session<'_>,
    a: &Input,
    batch: &Batch,
) -> Result<Vec<(String, Array)>> {
    let a = batch.matrices::<T>(a)?;
    let on_device = session.device.upload(&a)?;
    let lu = session.run(|| Lu::of(&on_device))?;
    let (factors, pivots, info) =
        (lu.factors().download()?, lu.pivots().download()?, lu.info().download()?);
    let LogDeterminant { sign, logarithm, .. } = lu.log_determinant()?;

    if let Some(names) = batch.name(|matrix| info[matrix] != 0) {
        let step = if batch.len() == 1 {
            format!("pivot {} is 0", info[0])
        } else {
            "`info` gives the first zero pivot".to_owned()
        };
        note(format_args!("singular: {names}; {step}"));
    }
    if let Some(names) = batch.name(|matrix| !is_finite(&factors, matrix)) {
        warn(format_args!(
            "the factors have NaN or infinity for {names}, from the input or from overflow"
        ));
    }
    if session.checks() {
        let ratio = |matrix| {
            let pivots = pivots.row(matrix).to_vec();
            (
                matrix,
                factor_ratio(
                    &widen(&a, matrix),
                    &widen(&factors, matrix),
                    &pivots,
                    precision::<T>(),
                ),
            )
        };
        judge(
            session,
            "|PA - LU| / (n |A| eps)",
            (0..batch.len()).filter(|&matrix| is_finite(&a, matrix)).map(ratio),
        )?;
    }
    let arrays = [
        ("lu", batch.unflatten(&factors)?),
        ("pivots", batch.unflatten(&pivots)?),
        ("info", batch.unflatten(&info)?),
        ("sign", batch.unflatten(&sign.download()?)?),
        ("logabsdet", batch.unflatten(&logarithm.download()?)?),
    ];
    Ok(arrays.map(|(name, array)| (name.to_owned(), array)).into())
}
