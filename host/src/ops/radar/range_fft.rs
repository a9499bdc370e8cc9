//! The range FFT on its own, for a beamformer's map of every bin.

use crate::ops::{BeamformElement, Fft};
use crate::{Complex, Element, Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};
use inbounds_kernels::signal::fft::pointwise::window_lines;

/// Queues the spectrum of each chirp of `[elements, samples, snapshots]`, in `f64`, as a beamformer takes it.
///
/// A chirp loses its mean and gets a symmetric Hann window. A tone of amplitude `s` on a bin reads `s` there.
pub fn range_fft<'a, T: BeamformElement>(
    chirps: impl Into<TensorView<'a, T, 3>>,
) -> Result<Tensor<Complex<f64>, 3>> {
    let chirps = chirps.into();
    let shape @ [elements, samples, snapshots] = chirps.shape();
    if samples < 3 {
        let message = format!(
            "range_fft: the input is {shape:?} as [elements, samples, snapshots], and needs 3 samples"
        );
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let mut windowed = chirps.device().unwritten([elements, snapshots, samples])?;
    T::window(chirps.permute([0, 2, 1])?, windowed.view_mut())?;
    Fft::new(windowed.view().permute([0, 2, 1])?).axis(1).run()
}

/// The sample types that have a kernel for the window.
pub(crate) trait Windows: Element {
    fn window(
        lines: TensorView<'_, Self, 3>,
        out: TensorViewMut<'_, Complex<f64>, 3>,
    ) -> Result<()>;
}

macro_rules! kernels {
    ($($part:ty),+) => {$(
        impl Windows for Complex<$part> {
            fn window(lines: TensorView<'_, Self, 3>, out: TensorViewMut<'_, Complex<f64>, 3>) -> Result<()> {
                lines.device().launch(window_lines::<$part>, (lines, out))
            }
        }
    )+};
}

kernels!(f32, f64);
