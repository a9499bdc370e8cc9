//! A length with a large prime factor, as a convolution with a chirp (Bluestein's method). It is done in `f64`.

use super::Fft;
use super::kernels::Kernels;
use super::lines::Terms;
use crate::ops::FftElement;
use crate::{Complex, Result, TensorView, TensorViewMut};
use inbounds_kernels::signal::fft::tables::fill_chirp;

type C = Complex<f64>;

/// The lines that are padded at once have this many points, unless one has more.
const MOST_POINTS: usize = 1 << 23;

/// Transforms along the last axis. `out` may be shorter than `x`.
pub(super) fn run<T: FftElement>(
    x: TensorView<'_, T, 3>,
    is_inverse: bool,
    mut out: TensorViewMut<'_, T::Spectrum, 3>,
) -> Result<()> {
    let (device, [outer, inner, len]) = (x.device(), x.shape());
    let padded = (2 * len - 1).next_power_of_two();
    let mut chirp = device.unwritten([padded])?;
    device.launch(fill_chirp, (len, padded, chirp.view_mut()))?;
    let (chirp, response) = (chirp.view(), Fft::new(&chirp).run()?);

    let terms = Terms::of(is_inverse, len);
    let first = Terms { scale: Terms::NONE.scale, ..terms };
    let middle = Terms { conjugates_input: true, ..Terms::NONE };
    let last = Terms { conjugates_input: true, scale: terms.scale / padded as f64 };
    let across = (MOST_POINTS / padded).clamp(1, inner);
    let down = (MOST_POINTS / padded / across).clamp(1, outer);
    for (top, left) in (0..outer)
        .step_by(down)
        .flat_map(|top| (0..inner).step_by(across).map(move |left| (top, left)))
    {
        let (rows, cols) = (top..outer.min(top + down), left..inner.min(left + across));
        let shape = [rows.len(), cols.len(), padded];
        let (mut signal, mut spectrum) =
            (device.unwritten::<C, 3>(shape)?, device.unwritten(shape)?);
        T::modulate(
            x.slice(0, rows.clone())?.slice(1, cols.clone())?,
            first,
            chirp,
            signal.view_mut(),
        )?;
        // The chirp is symmetric, so the conjugates here and below make this a convolution with the chirp's conjugate.
        Fft::new(&signal).run_into(&mut spectrum)?;
        C::modulate(spectrum.view(), middle, response.view(), signal.view_mut())?;
        Fft::new(&signal).run_into(&mut spectrum)?;
        T::demodulate(
            spectrum.view(),
            last,
            chirp,
            out.view_mut().slice(0, rows)?.slice(1, cols)?,
        )?;
    }
    Ok(())
}
