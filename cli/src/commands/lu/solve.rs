//! `inbounds solve`.

use super::{Batch, Entry, examples, is_finite, judge, precision, reshape, widen};
use crate::args::{Options, SolveArgs};
use crate::guard;
use crate::output::{note, warn};
use crate::session::Session;
use anyhow::{Result, bail};
use inbounds::ops::Lu;
use inbounds_io::{Array, Field, Input, unify, with_unified};
use inbounds_reference::lu::{norm, solve_ratio};
use ndarray::{Array2, ArrayRef3, Axis};

/// `A X = B`, where B is the identity if it is absent.
struct System {
    a: Input,
    b: Option<Input>,
    batch: Batch,
    /// The columns of each matrix's B.
    sides: usize,
    /// Whether each matrix has the same B.
    is_shared: bool,
    /// That of X.
    shape: Vec<usize>,
}

pub(crate) fn run(args: &SolveArgs, options: &Options) -> Result<()> {
    Batch::check_header(args.a.as_ref())?;
    let inputs = match &args.a {
        Some(a) => vec![(
            a.load(options.text())?,
            args.b.as_ref().map(|b| b.load(options.text())).transpose()?,
        )],
        None => examples()?.map(|(a, b)| (a, Some(b).filter(|_| !args.inverse))).into(),
    };
    let systems = inputs.into_iter().map(|(a, b)| System::new(a, b)).collect::<Result<Vec<_>>>()?;
    let session = Session::open(options, args.a.is_none(), &systems[0].shape)?;
    let mut results = Vec::new();
    for mut system in systems {
        let mut all: Vec<_> = [&mut system.a].into_iter().chain(&mut system.b).collect();
        let dtype = unify(options.dtype, Field::Either, &mut all)?;
        let b =
            system.b.as_ref().map_or("the identity".to_owned(), |b| format!("B {:?}", b.shape()));
        session.report("solve", format_args!("A {:?} X = {b}, {dtype}", system.a.shape()))?;
        results.push(with_unified!(dtype, solve(&session, &system))?);
    }
    let (x, singular) = results.swap_remove(0);
    if let (Some(names), Some(file)) =
        (&singular, guard::in_place(&[&options.output], &[&args.a, &args.b]))
    {
        bail!("solve: singular: {names}; {file} is an input, so it is left as it was");
    }
    session.deliver(&[("result".to_owned(), x)])?;
    match singular {
        Some(names) => bail!("solve: singular: {names}; the result is NaN there"),
        None => Ok(()),
    }
}

impl System {
    fn new(a: Input, b: Option<Input>) -> Result<Self> {
        let batch = Batch::of(&a.name, a.shape())?;
        let n = batch.n;
        let Some(given) = b.as_ref().map(Input::shape) else {
            return Ok(Self { shape: a.shape().to_vec(), a, b, batch, sides: n, is_shared: false });
        };
        let (is_shared, each) = match (given.strip_prefix(&batch.axes[..]), given) {
            (Some(each @ (&[rows] | &[rows, _])), _) if rows == n => (false, each),
            (_, &[rows] | &[rows, _]) if rows == n => (true, given),
            // MATLAB and text files have no arrays of one axis.
            (_, &[1, rows]) if rows == n => (true, &given[1..]),
            _ => bail!(
                "solve: A is {:?} and B is {given:?}: B must be {:?}, or that with an axis of right-hand \
                 sides after it, or [{n}] or [{n}, r] for every matrix",
                a.shape(),
                batch.shape(&[n])
            ),
        };
        if !is_shared && batch.axes == [n] && given.len() == 2 {
            note(format_args!(
                "taking B {given:?} as a vector for each matrix, not as columns for all"
            ));
        }
        if is_shared {
            note(format_args!("taking B {given:?} as {each:?} for every matrix"));
        }
        let (shape, sides) = (batch.shape(each), each.get(1).map_or(1, |&sides| sides));
        Ok(Self { a, b, batch, sides, is_shared, shape })
    }
}

/// X, and the names of any singular matrices.
fn solve<T: Entry>(session: &Session<'_>, system: &System) -> Result<(Array, Option<String>)> {
    let System { batch, sides, .. } = system;
    let (a, shape) = (batch.matrices::<T>(&system.a)?, [batch.len(), batch.n, *sides]);
    let stored = [if system.is_shared { 1 } else { batch.len() }, batch.n, *sides];
    let b = system.b.as_ref().map(|b| reshape(b.array.view::<T>(), stored)).transpose()?;
    let (on_a, on_b) =
        (session.device.upload(&a)?, b.as_ref().map(|b| session.device.upload(b)).transpose()?);
    let (x, lu) = session.run(|| {
        let lu = Lu::of(&on_a)?;
        let x =
            on_b.as_ref().map_or_else(|| lu.inverse(), |b| lu.solve(b.view().broadcast(shape)?))?;
        Ok((x, lu))
    })?;
    let (x, factors, info) = (x.download()?, lu.factors().download()?, lu.info().download()?);

    let is_regular = |matrix: usize| info[matrix] == 0;
    if let Some(names) = batch.name(|matrix| is_regular(matrix) && !is_finite(&x, matrix)) {
        warn(format_args!(
            "the result has NaN or infinity for {names}, from the input or from overflow"
        ));
    }
    if let Some(names) =
        batch.name(|matrix| is_regular(matrix) && has_tiny_pivot(&a, &factors, matrix))
    {
        warn(format_args!(
            "nearly singular in {}: {names}, where a pivot is tiny against the norm, so the result may be meaningless",
            T::DTYPE
        ));
    }
    if session.checks() {
        let right = |matrix| match &b {
            Some(b) => widen(b, if system.is_shared { 0 } else { matrix }),
            None => Array2::eye(batch.n),
        };
        let is_solvable = |matrix| {
            is_regular(matrix)
                && is_finite(&a, matrix)
                && right(matrix).iter().all(|entry| entry.is_finite())
        };
        let ratio = |matrix| {
            (
                matrix,
                solve_ratio(
                    &widen(&a, matrix),
                    &widen(&x, matrix),
                    &right(matrix),
                    precision::<T>(),
                ),
            )
        };
        judge(
            session,
            "|B - AX| / (n |A| |X| eps)",
            (0..batch.len()).filter(|&matrix| is_solvable(matrix)).map(ratio),
        )?;
    }
    let x = Array::from_view(x.view().into_dyn())?.reshaped(system.shape.clone());
    Ok((x, batch.name(|matrix| !is_regular(matrix))))
}

/// Whether a pivot is no more than the rounding of the elimination could leave of a zero.
fn has_tiny_pivot<T: Entry>(a: &ArrayRef3<T>, factors: &ArrayRef3<T>, matrix: usize) -> bool {
    let pivots = factors.index_axis(Axis(0), matrix).into_diag();
    // Scaled first, the norm cannot overflow.
    let least = norm(&(widen(a, matrix) * (pivots.len() as f64 * precision::<T>().epsilon)));
    least.is_finite() && pivots.iter().any(|pivot| pivot.value().complex().norm() <= least)
}
