//! Checks that a product's shapes fit, and says what would make them.

use crate::{Error, ErrorKind, Result};

/// The length of a bias, and what it has a value for.
#[derive(Clone, Copy, Debug)]
pub enum Bias {
    /// Each column of the result.
    Columns(usize),
    /// Each row.
    Rows(usize),
}

/// The shape of `a` times `w`, which have at least two axes each.
///
/// `how` says how the caller's user transposes A, W or both, for the error's advice.
pub fn check_shapes(
    a: &[usize],
    w: &[usize],
    bias: Option<Bias>,
    how: [&str; 3],
) -> Result<Vec<usize>> {
    let refuse = |message| Err(Error::new(ErrorKind::Shape, message).within("matmul"));
    let both = || format!("A is {a:?} and W is {w:?}");
    let (Some((a_batch, &[rows, inner])), Some((w_batch, &[w_rows, cols]))) =
        (a.split_last_chunk(), w.split_last_chunk())
    else {
        return refuse(format!("{}: each needs at least two axes.", both()));
    };

    let mut shape = Vec::with_capacity(a.len().max(w.len()));
    for from_end in (1..=a_batch.len().max(w_batch.len())).rev() {
        let extent = |batch: &[usize]| batch.len().checked_sub(from_end).map_or(1, |i| batch[i]);
        shape.push(match (extent(a_batch), extent(w_batch)) {
            (1, extent) | (extent, 1) => extent,
            (one, other) if one == other => one,
            (one, other) => {
                return refuse(format!(
                    "{}: their batch axes {a_batch:?} and {w_batch:?} do not broadcast, as {one} \
                     and {other} differ and neither is 1.",
                    both()
                ));
            }
        });
    }

    if inner != w_rows {
        let mut message = format!("{}: A's {inner} columns must equal W's {w_rows} rows.", both());
        let (a, a_t, w, w_t) = ([rows, inner], [inner, rows], [w_rows, cols], [cols, w_rows]);
        let options = [("A", a_t, w), ("W", a, w_t), ("Both", a_t, w_t)];
        for ((which, [rows, inner], [w_rows, cols]), how) in options.into_iter().zip(how) {
            if inner == w_rows {
                let result = [&shape[..], &[rows, cols]].concat();
                message += &format!("\n{which} transposed would fit ({how}), giving {result:?}.");
            }
        }
        return refuse(message);
    }
    shape.extend([rows, cols]);
    match bias {
        Some(Bias::Columns(len)) if len != cols => refuse(format!(
            "the bias has {len} elements and W is {w:?}: it needs one for each of W's {cols} columns."
        )),
        Some(Bias::Rows(len)) if len != rows => refuse(format!(
            "the bias has {len} elements and A is {a:?}: it needs one for each of A's {rows} rows."
        )),
        _ => Ok(shape),
    }
}
