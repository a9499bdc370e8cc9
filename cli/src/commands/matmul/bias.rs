//! Whether a bias has one value for each column or for each row.

use crate::args::BiasAxis;
use crate::output::note;
use anyhow::{Result, bail};
use inbounds::__internal::MatmulBias;
use inbounds_io::Input;

/// The axis of the vector `bias`: the one `asked` for, or else the columns, unless it is plainly for the rows.
///
/// `fits` checks a bias against the product.
pub(super) fn axis(
    bias: &Input,
    asked: Option<BiasAxis>,
    w_is_vector: bool,
    fits: &dyn Fn(MatmulBias) -> inbounds::Result<()>,
) -> Result<BiasAxis> {
    let (name, shape, len) = (&bias.name, bias.shape(), bias.array.len());
    let is_column = matches!(shape, [_, 1]);
    match (asked, fits(MatmulBias::Columns(len)), fits(MatmulBias::Rows(len))) {
        (None, Ok(()), Ok(())) if is_column && len > 1 => {
            note(format_args!(
                "{name}: taking {shape:?} as one value for each column; --bias-axis rows takes it as one \
                 for each row, as NumPy does"
            ));
            Ok(BiasAxis::Columns)
        }
        (None | Some(BiasAxis::Columns), Ok(()), _) => Ok(BiasAxis::Columns),
        (Some(BiasAxis::Rows), _, Ok(())) => Ok(BiasAxis::Rows),
        // In both cases NumPy's `A @ W + B` has one value for each row.
        (None, _, Ok(())) if is_column || w_is_vector => Ok(BiasAxis::Rows),
        (_, Err(error), Ok(())) => {
            bail!("{error}\nOne value for each row would fit (--bias-axis rows).")
        }
        (_, Ok(()), Err(error)) => {
            bail!("{error}\nOne value for each column would fit (--bias-axis columns).")
        }
        (Some(BiasAxis::Rows), _, Err(error)) | (_, Err(error), _) => Err(error.into()),
    }
}
