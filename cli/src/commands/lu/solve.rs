//! `inbounds solve`.

use super::{Batch, Entry, examples, is_finite, judge, precision, reshape, widen};
use crate::args::{Options, SolveArgs};
use crate::guard;
use crate::output::{note, warn};
use crate::session::Session;
use anyhow::{Result, bail};
use inbounds::__internal::{check_matmul_shapes, solve_broadcast};
use inbounds::ops::{Lu, Transpose, copy};
use inbounds_io::{Array, Field, Input, unify, with_unified};
use inbounds_reference::lu::solve_ratio;
use ndarray::{Array1, Array2};

/// The most axes of arrays that broadcast.
const RANK: usize = 6;

/// `A X = B`, where B is the identity if it is absent.
struct System {
    a: Input,
    b: Option<Input>,
    batch: Batch,
    /// The columns of each matrix's B.
    sides: usize,
    /// The batch axes of A, B and X.
    axes: [Vec<usize>; 3],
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
    let transpose = match (args.transpose, args.adjoint) {
        (true, _) => Transpose::Plain,
        (_, true) => Transpose::Conjugate,
        _ => Transpose::None,
    };
    let mut results = Vec::new();
    for mut system in systems {
        let mut all: Vec<_> = [&mut system.a].into_iter().chain(&mut system.b).collect();
        let dtype = unify(options.dtype, Field::Either, &mut all)?;
        let b =
            system.b.as_ref().map_or("the identity".to_owned(), |b| format!("B {:?}", b.shape()));
        session.report("solve", format_args!("A {:?} X = {b}, {dtype}", system.a.shape()))?;
        results.push(with_unified!(dtype, solve(&session, &system, transpose))?);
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
        let (n, flat) = (batch.n, vec![batch.len()]);
        let Some(given) = b.as_ref().map(Input::shape) else {
            return Ok(Self {
                shape: a.shape().to_vec(),
                a,
                b,
                batch,
                sides: n,
                axes: [flat.clone(), flat.clone(), flat],
            });
        };
        let (is_shared, each) = match (given.strip_prefix(&batch.axes[..]), given) {
            (Some(each @ (&[rows] | &[rows, _])), _) if rows == n => (false, each),
            (_, &[rows] | &[rows, _]) if rows == n => (true, given),
            // MATLAB and text files have no arrays of one axis.
            (_, &[1, rows]) if rows == n => (true, &given[1..]),
            (_, &[ref own @ .., _, sides])
                if !own.is_empty()
                    && given.len().max(a.shape().len()) <= RANK
                    && let Ok(shape) = check_matmul_shapes(a.shape(), given, None, [""; 3]) =>
            {
                let axes = [batch.axes.clone(), own.to_vec(), shape[..shape.len() - 2].to_vec()];
                return Ok(Self { a, b, batch, sides, axes, shape });
            }
            _ if batch.axes.is_empty() => bail!(
                "solve: A is {:?} and B is {given:?}: B must be [{n}] for a vector, or [.., {n}, r]",
                a.shape()
            ),
            _ => bail!(
                "solve: A is {:?} and B is {given:?}: B must be {:?} for a vector each, or [{n}] for one that all share, or \
                 [.., {n}, r] with any first axes that broadcast with those of A",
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
            let kind = if each.len() == 1 { "vector" } else { "columns" };
            note(format_args!("taking B {given:?} as the {kind} of every matrix"));
        }
        let (shape, sides) = (batch.shape(each), each.get(1).map_or(1, |&sides| sides));
        let axes = [flat.clone(), if is_shared { Vec::new() } else { flat.clone() }, flat];
        Ok(Self { a, b, batch, sides, axes, shape })
    }

    /// For each system of X, the number of its matrix in A, and in B.
    fn members(&self) -> Vec<(usize, usize)> {
        let [a, b] = [0, 1].map(|at| {
            let own = &self.axes[at];
            let numbers = Array1::from_iter(0..own.iter().product())
                .into_shape_with_order(&own[..])
                .expect("so many");
            Vec::from_iter(
                numbers.broadcast(&self.axes[2][..]).expect("they broadcast").iter().copied(),
            )
        });
        a.into_iter().zip(b).collect()
    }
}

/// X, and the names of any singular matrices.
fn solve<T: Entry>(
    session: &Session<'_>,
    system: &System,
    transpose: Transpose,
) -> Result<(Array, Option<String>)> {
    let (System { batch, sides, axes: [a_axes, b_axes, x_axes], .. }, device) =
        (system, &session.device);
    let stack = |axes: &[usize]| [axes.iter().product(), batch.n, *sides];
    let padded = |axes: &[usize]| -> [usize; RANK] {
        let all = [&[1; RANK], axes, &[batch.n, *sides]].concat();
        *all.last_chunk().expect("it is padded")
    };
    let a = batch.matrices::<T>(&system.a)?;
    let b = system.b.as_ref().map(|b| reshape(b.array.view::<T>(), stack(b_axes))).transpose()?;
    let (on_a, on_b) = (device.upload(&a)?, b.as_ref().map(|b| device.upload(b)).transpose()?);
    let (x, lu) = session.run(|| {
        let (lu, mut x) = (Lu::of(&on_a)?, device.unwritten(padded(x_axes))?);
        if let Some(b) = &on_b {
            copy(b.view().reshape(padded(b_axes))?.broadcast(x.shape())?, &mut x)?;
        }
        solve_broadcast(&lu, a_axes, transpose, on_b.is_none(), x.view_mut()).map(|()| (x, lu))
    })?;
    let (x, info) = (x.view().reshape(stack(x_axes))?.download()?, lu.info().download()?);

    let (members, is_regular) = (system.members(), |matrix: usize| info[matrix] == 0);
    let mut is_spoilt = vec![false; batch.len()];
    members
        .iter()
        .enumerate()
        .for_each(|(at, &(matrix, _))| is_spoilt[matrix] |= !is_finite(&x, at));
    if let Some(names) = batch.name(|matrix| is_regular(matrix) && is_spoilt[matrix]) {
        warn(format_args!(
            "the result has NaN or infinity for {names}, from the input or from overflow"
        ));
    }
    let conditions = lu.condition_with(transpose, &on_a)?.download()?;
    let is_doubtful =
        |matrix: usize| is_regular(matrix) && conditions[matrix] * precision::<T>().epsilon >= 1.0;
    if let Some(names) = batch.name(is_doubtful) {
        let worst = (0..batch.len())
            .filter(|&matrix| is_doubtful(matrix))
            .map(|matrix| conditions[matrix])
            .fold(0.0, f64::max);
        warn(format_args!(
            "nearly singular in {}: {names}, with a condition number of about {worst:.1e}, so the result may be meaningless",
            T::DTYPE
        ));
    }
    if session.checks() {
        let ratio = |(at, &(matrix, side)): (usize, &(usize, usize))| {
            let right = b.as_ref().map_or_else(|| Array2::eye(batch.n), |b| widen(b, side));
            let is_solvable = is_regular(matrix)
                && is_finite(&a, matrix)
                && right.iter().all(|entry| entry.is_finite());
            let own = match transpose {
                Transpose::None => widen(&a, matrix),
                Transpose::Plain => widen(&a, matrix).reversed_axes(),
                Transpose::Conjugate => widen(&a, matrix).t().mapv(|entry| entry.conj()),
            };
            is_solvable
                .then(|| (matrix, solve_ratio(&own, &widen(&x, at), &right, precision::<T>())))
        };
        judge(session, "|B - AX| / (n |A| |X| eps)", members.iter().enumerate().filter_map(ratio))?;
    }
    let x = Array::from_view(x.view().into_dyn())?.reshaped(system.shape.clone());
    Ok((x, batch.name(|matrix| !is_regular(matrix))))
}
