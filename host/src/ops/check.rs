//! The check of an argument whose shape follows from the others.

use crate::{Device, Element, Error, ErrorKind, Result, TensorView};

/// Requires `view`, called `name`, to be on `device` and of the shape `needed`, whose axes `axes` lists.
pub(super) fn check_fits<T: Element, const N: usize>(
    device: &Device,
    name: &str,
    view: TensorView<'_, T, N>,
    axes: &str,
    needed: [usize; N],
) -> Result<()> {
    device.check_holds(name, view.device())?;
    if view.shape() == needed {
        return Ok(());
    }
    let message =
        format!("{name} is {:?}, and must be [{axes}], which is {needed:?}", view.shape());
    Err(Error::new(ErrorKind::Shape, message))
}
