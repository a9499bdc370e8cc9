//! Checks that a product's shapes fit, and says what would make them.

use crate::{Error, ErrorKind, Result};

/// The shape of `a` times `w`.
///
/// `how` says how the caller's user transposes A, W or both, for the error's advice.
pub fn check_shapes(
    a: [usize; 2],
    w: [usize; 2],
    bias: Option<usize>,
    how: [&str; 3],
) -> Result<[usize; 2]> {
    let refuse = |message| Err(Error::new(ErrorKind::Shape, message).within("matmul"));
    let ([rows, inner], [w_rows, cols]) = (a, w);
    if inner != w_rows {
        let mut message =
            format!("A is {a:?} and W is {w:?}: A's {inner} columns must equal W's {w_rows} rows.");
        let (a_t, w_t) = ([inner, rows], [cols, w_rows]);
        let options = [("A", a_t, w), ("W", a, w_t), ("Both", a_t, w_t)];
        for ((which, [rows, inner], [w_rows, cols]), how) in options.into_iter().zip(how) {
            if inner == w_rows {
                message +=
                    &format!("\n{which} transposed would fit ({how}), giving {:?}.", [rows, cols]);
            }
        }
        return refuse(message);
    }
    match bias {
        Some(len) if len != cols => refuse(format!(
            "the bias has {len} elements and W is {w:?}: it needs one for each of W's {cols} columns."
        )),
        _ => Ok([rows, cols]),
    }
}
