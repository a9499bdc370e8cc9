//! Lengths with small factors: in one launch if a block can hold a line, and else in two (the four-step FFT).

use super::kernels::Launch;
use crate::ops::FftElement;
use crate::{Complex, DeviceInfo, Result, TensorView, TensorViewMut};
use inbounds_kernels::signal::fft::passes::{MAX_POINTS, MAX_RADIX, Passes, rough_part};

/// The longest pass by plain sums. Past that, Bluestein's method is faster and as accurate.
const MOST_SUMMED: usize = 128;
/// The most of a block's shared memory that its points take, so that several blocks share an SM.
const BLOCK_BYTES: usize = 64 << 10;
/// The points that suit a block.
const POINTS: usize = 2048;
/// It takes up to so many bytes of long lines whose butterflies would else leave many threads idle.
const UNEVEN_BYTES: usize = 40 << 10;
/// What a block takes from neighbouring lines at once, if it can.
const RUN_BYTES: usize = 64;
/// Blocks shrink down to this many points, if the SMs would else not all have work.
const FEWEST_POINTS: usize = 512;

/// What is done around a forward transform.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(super) conjugates_input: bool,
    /// The factors of the result's two parts.
    pub(super) scale: Complex<f64>,
}

impl Terms {
    pub(super) const NONE: Self = Self { conjugates_input: false, scale: Complex::new(1.0, 1.0) };

    /// The inverse is the conjugate of the conjugate's forward transform.
    pub(super) fn of(is_inverse: bool, len: usize) -> Self {
        match is_inverse {
            true => Self { conjugates_input: true, scale: Complex::new(1.0, -1.0) / len as f64 },
            false => Self::NONE,
        }
    }
}

/// Whether [`run`] takes this length.
pub(super) fn has_small_factors(len: usize) -> bool {
    let without = |mut rest: usize, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    rough_part(len) == 1 || (2..=MOST_SUMMED).fold(len, without) == 1
}

fn fits_block<C>(info: &DeviceInfo, len: usize) -> bool {
    let padded = (len + MAX_RADIX + 1) * size_of::<C>();
    rough_part(len) <= MOST_SUMMED
        && len * size_of::<C>() <= BLOCK_BYTES
        && padded <= info.shared_bytes
}

/// Transforms along the last axis.
pub(super) fn run<T: FftElement>(
    x: TensorView<'_, T, 4>,
    terms: Terms,
    mut out: TensorViewMut<'_, T::Spectrum, 4>,
) -> Result<()> {
    let (device, shape @ [.., len]) = (x.device(), x.shape());
    if fits_block::<T::Spectrum>(device.info(), len) {
        return in_one_launch(x, None, terms, out);
    }
    // The two steps need an axis of their own, so one of the three must go.
    let axis = (0..3).min_by_key(|&axis| shape[axis]).expect("three axes");
    (0..shape[axis])
        .try_for_each(|i| in_two_steps(x.select(axis, i)?, terms, out.view_mut().select(axis, i)?))
}

/// Takes each line as a matrix. It transforms the columns, multiplies by twiddle factors, and transforms the rows.
fn in_two_steps<T: FftElement>(
    x: TensorView<'_, T, 3>,
    terms: Terms,
    out: TensorViewMut<'_, T::Spectrum, 3>,
) -> Result<()> {
    const TURNED: [usize; 4] = [0, 1, 3, 2];
    let (device, [outer, inner, len], strides) = (x.device(), x.shape(), x.layout().strides());
    let suits =
        |&rows: &usize| len.is_multiple_of(rows) && fits_block::<T::Spectrum>(device.info(), rows);
    let rows = (2..=len.isqrt().min(1024)).rfind(suits).expect("the length has small factors");
    let (cols, mut factors) = (len / rows, device.unwritten([rows, len / rows])?);
    T::fill_factors(factors.view_mut())?;

    // The result of the first step lies as the input does.
    let (shape, order) = match inner > 1 && strides[1].abs() < strides[2].abs() {
        true => ([outer, rows, cols, inner], [0, 3, 1, 2]),
        false => ([outer, inner, rows, cols], [0, 1, 2, 3]),
    };
    let mut halfway = device.unwritten::<T::Spectrum, 4>(shape)?;
    let columns = x.reshape([outer, inner, rows, cols])?.permute(TURNED)?;
    let factors = factors.view().transposed().broadcast(columns.shape())?;
    let first = Terms { scale: Terms::NONE.scale, ..terms };
    in_one_launch(
        columns,
        Some(factors),
        first,
        halfway.view_mut().permute(order)?.permute(TURNED)?,
    )?;
    let out = out.reshape([outer, inner, cols, rows])?.permute(TURNED)?;
    run(halfway.view().permute(order)?, Terms { conjugates_input: false, ..terms }, out)
}

fn in_one_launch<T: FftElement>(
    x: TensorView<'_, T, 4>,
    factors: Option<TensorView<'_, T::Spectrum, 4>>,
    terms: Terms,
    out: TensorViewMut<'_, T::Spectrum, 4>,
) -> Result<()> {
    // 1. A block takes its lines along an axis whose lines lie closer than their points, or else along the longest.
    let (info, shape @ [.., len]) = (x.device().info(), x.shape());
    let gaps = [x.layout().strides(), out.layout().strides()]
        .map(|strides| strides.map(isize::unsigned_abs));
    let is_across =
        |axis: usize, gaps: [usize; 4]| shape[axis] > 1 && (1..gaps[3]).contains(&gaps[axis]);
    let closest = |gaps: [usize; 4]| {
        (0..3).filter(|&axis| is_across(axis, gaps)).min_by_key(|&axis| gaps[axis])
    };
    let longest = || (0..3).max_by_key(|&axis| shape[axis]).expect("three axes");
    let axis = closest(gaps[0]).or(closest(gaps[1])).unwrap_or_else(longest);
    let (across, order) =
        (gaps.map(|gaps| is_across(axis, gaps)), [[1, 2, 0, 3], [0, 2, 1, 3], [0, 1, 2, 3]][axis]);

    // 2. Choose how many.
    let size = size_of::<T::Spectrum>();
    let share = shape[..3].iter().product::<usize>() / (2 * info.multiprocessors);
    let is_uneven = len > FEWEST_POINTS && !len.is_power_of_two();
    let points = if is_uneven { POINTS.max(UNEVEN_BYTES / size) } else { POINTS };
    let mut lines = (points / len).min(share.max(FEWEST_POINTS / len)).clamp(1, shape[axis]);
    if across != [false; 2] {
        let run = (RUN_BYTES / size).min(shape[axis]).max(lines).next_power_of_two();
        lines = 1
            << run
                .min((BLOCK_BYTES / size).min(MAX_POINTS) / len)
                .min((POINTS / len).max(RUN_BYTES / size))
                .ilog2();
    }
    let mut passes = Passes::new(len, lines, across);
    while lines > 1 && lines * passes.line_pitch() * size > info.shared_bytes {
        lines /= 2;
        passes = Passes::new(len, lines, across);
    }

    // 3. Split each line by the butterflies at its two ends.
    const BY_BUTTERFLY: [usize; 5] = [0, 1, 2, 4, 3];
    let split =
        |[rows, cols]: [usize; 2]| [shape[order[0]], shape[order[1]], shape[axis], rows, cols];
    let (from, to) = (split(passes.input_shape()), split(passes.output_shape()));
    let factors = factors
        .map(|factors| factors.permute(order)?.reshape(to)?.permute(BY_BUTTERFLY))
        .transpose()?;
    let (x, out) = (x.permute(order)?.reshape(from)?, out.permute(order)?.reshape(to)?);
    T::launch(
        x.permute(BY_BUTTERFLY)?,
        Launch { passes, lines, terms },
        factors,
        out.permute(BY_BUTTERFLY)?,
    )
}
