//! Random operands of a product, which the host can read without holding them whole.

use anyhow::Result;
use inbounds::ndarray::aview1;
use inbounds::ops::{self, ProductElement};
use inbounds::{Complex, Device, Element, Layout, Tensor, TensorView, bf16, f16};

/// An operand repeats after this many elements. It is a prime, so that no wrong stride finds the right values.
const PERIOD: usize = 262_139;

/// An element of a product, as one real part or as a real and an imaginary one.
pub(crate) trait Number: ProductElement {
    type Part: Element + Into<f64>;
    const PART_COUNT: usize = size_of::<Self>() / size_of::<Self::Part>();

    fn round_part(value: f64) -> Self::Part;

    /// `len` elements, whose parts are the values of `next`, rounded.
    fn generate(len: usize, mut next: impl FnMut() -> f64) -> Vec<Self> {
        let parts: Vec<_> = (0..len * Self::PART_COUNT).map(|_| Self::round_part(next())).collect();
        bytemuck::pod_collect_to_vec(&parts)
    }

    fn as_parts(&self) -> &[Self::Part] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}

macro_rules! numbers {
    ($($type:ty: $part:ty = $round:expr;)+) => {$(
        impl Number for $type {
            type Part = $part;

            fn round_part(value: f64) -> $part {
                $round(value)
            }
        }
    )+};
}

numbers! {
    bf16: bf16 = bf16::from_f64;
    f16: f16 = f16::from_f64;
    f32: f32 = |value| value as f32;
    f64: f64 = f64::from;
    Complex<f32>: f32 = |value| value as f32;
    Complex<f64>: f64 = f64::from;
}

/// A batch of matrices whose parts are uniform in [-1, 1].
pub(crate) struct Operand<T> {
    period: Vec<T>,
    layout: Layout<3>,
    memory: Tensor<T, 2>,
}

impl<T: Number> Operand<T> {
    /// `shape` is `[batch, rows, cols]`. With `transposed` each matrix is stored column by column.
    pub(crate) fn new(
        device: &Device,
        shape @ [batch, rows, cols]: [usize; 3],
        transposed: bool,
        seed: u64,
    ) -> Result<Self> {
        let layout = match transposed {
            true => Layout::row_major([batch, cols, rows])?.permute([0, 2, 1])?,
            false => Layout::row_major(shape)?,
        };
        let mut rng = fastrand::Rng::with_seed(seed);
        let period = T::generate(layout.len().min(PERIOD), || 2.0 * rng.f64() - 1.0);
        let repeated = [layout.len().div_ceil(PERIOD), period.len()];
        let mut memory = device.unwritten(repeated)?;
        ops::copy(device.upload(&aview1(&period))?.view().broadcast(repeated)?, &mut memory)?;
        Ok(Self { period, layout, memory })
    }

    pub(crate) fn view(&self) -> TensorView<'_, T, 3> {
        self.memory.view_as(self.layout).expect("the periods cover the layout")
    }

    /// A function from `[matrix, row, col]` to the parts of that element.
    pub(crate) fn reader<'a>(&'a self) -> impl Fn([usize; 3]) -> &'a [T::Part] + Sync + use<'a, T> {
        let (period, strides) = (&self.period, self.layout.strides().map(|stride| stride as usize));
        move |[matrix, row, col]| {
            period[(matrix * strides[0] + row * strides[1] + col * strides[2]) % PERIOD].as_parts()
        }
    }
}
