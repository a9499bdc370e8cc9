//! The launches of the FFT, for each type of input.

use super::lines::Terms;
use crate::index::WHOLE;
use crate::{Blocks, Complex, Element, Result, TensorView, TensorViewMut};
use inbounds_kernels::signal::fft::lines::fft;
use inbounds_kernels::signal::fft::passes::{Passes, STRIP};
use inbounds_kernels::signal::fft::pointwise::modulate;
use inbounds_kernels::signal::fft::tables::{THREADS, fill_factors, fill_tables};
use inbounds_kernels::signal::instances;

type Wide = Complex<f64>;

/// One launch, in which a block has so many `lines`.
pub(crate) struct Launch {
    pub(super) passes: Passes,
    pub(super) lines: usize,
    pub(super) terms: Terms,
}

/// The types whose spectrum is of `C`.
pub(crate) trait Kernels<C: Element>: Element {
    fn launch(
        x: TensorView<'_, Self, 5>,
        launch: Launch,
        factors: Option<TensorView<'_, C, 5>>,
        out: TensorViewMut<'_, C, 5>,
    ) -> Result<()>;

    /// The views have the sizes that `passes` gives.
    fn fill_tables(
        passes: Passes,
        twiddles: TensorViewMut<'_, C, 2>,
        butterflies: TensorViewMut<'_, u32, 1>,
    ) -> Result<()>;

    /// Those between two steps, as `[rows, columns]`.
    fn fill_factors(factors: TensorViewMut<'_, C, 2>) -> Result<()>;

    /// Multiplies each line by `factors`, into the precision of Bluestein's method.
    fn modulate(
        x: TensorView<'_, Self, 3>,
        terms: Terms,
        factors: TensorView<'_, Wide, 1>,
        out: TensorViewMut<'_, Wide, 3>,
    ) -> Result<()>;

    /// The same, out of that precision.
    fn demodulate(
        x: TensorView<'_, Wide, 3>,
        terms: Terms,
        factors: TensorView<'_, Wide, 1>,
        out: TensorViewMut<'_, C, 3>,
    ) -> Result<()>;
}

macro_rules! kernels {
    ($($type:ty, $part:ty, |$x:ident| $sides:expr;)+) => {$(
        impl Kernels<Complex<$part>> for $type {
            fn launch(
                $x: TensorView<'_, Self, 5>,
                Launch { passes, lines, terms }: Launch,
                factors: Option<TensorView<'_, Complex<$part>, 5>>,
                out: TensorViewMut<'_, Complex<$part>, 5>,
            ) -> Result<()> {
                let (device, [strips, count], (complex, real)) = ($x.device(), passes.table_sizes(), $sides);
                let bytes = [strips * STRIP * size_of::<Complex<$part>>(), count * size_of::<u32>()];
                device.with_workspace(bytes, |[twiddles, butterflies]| {
                    let (mut twiddles, mut butterflies) = (twiddles.shaped([strips, STRIP])?, butterflies.shaped([count])?);
                    Self::fill_tables(passes, twiddles.view_mut(), butterflies.view_mut())?;
                    let (scales, scale) = (terms.scale != Terms::NONE.scale, Complex::new(terms.scale.re as $part, terms.scale.im as $part));
                    let is_plain = complex.is_some() && factors.is_none();
                    let arguments = (
                        complex, real, terms.conjugates_input, factors, scales, scale, out.tiles([1, 1, lines, WHOLE, WHOLE]),
                        passes, twiddles.view(), butterflies.view(), lines * passes.line_pitch(),
                    );
                    instances::fft!(T: $part => if PLAIN == is_plain && (FROM..).contains(&(lines * passes.points())) {
                        return device.launch(fft::<T, THREADS, BLOCKS, PLAIN>, arguments);
                    });
                    unreachable!("each kind has its instance")
                })
            }

            fn fill_tables(passes: Passes, twiddles: TensorViewMut<'_, Complex<$part>, 2>, butterflies: TensorViewMut<'_, u32, 1>) -> Result<()> {
                let blocks = Blocks::exactly(twiddles.layout().len() / THREADS);
                twiddles.device().launch(fill_tables::<$part>, (blocks, passes, twiddles, butterflies))
            }

            fn fill_factors(factors: TensorViewMut<'_, Complex<$part>, 2>) -> Result<()> {
                factors.device().launch(fill_factors::<$part>, (factors.layout().len() as u64, factors))
            }

            fn modulate($x: TensorView<'_, Self, 3>, terms: Terms, factors: TensorView<'_, Wide, 1>, out: TensorViewMut<'_, Wide, 3>) -> Result<()> {
                let (complex, real) = $sides;
                out.device().launch(modulate::<$part, f64>, (complex, real, terms.conjugates_input, factors, terms.scale, out))
            }

            fn demodulate(x: TensorView<'_, Wide, 3>, terms: Terms, factors: TensorView<'_, Wide, 1>, out: TensorViewMut<'_, Complex<$part>, 3>) -> Result<()> {
                x.device().launch(modulate::<f64, $part>, (Some(x), None, terms.conjugates_input, factors, terms.scale, out))
            }
        }
    )+};
}

kernels! {
    f32, f32, |x| (None, Some(x));
    f64, f64, |x| (None, Some(x));
    Complex<f32>, f32, |x| (Some(x), None);
    Complex<f64>, f64, |x| (Some(x), None);
}
