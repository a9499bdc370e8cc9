//! Arrays whose type and rank are known only at run time.

mod dtype;

pub use dtype::{Bool, DType, Scalar, Value};

use crate::with_scalar;
use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use inbounds_runtime::__internal::free_host_memory_below;
use memmap2::MmapMut;
use ndarray::{ArrayViewD, IxDyn, ShapeBuilder};
use std::io::Read;

/// NumPy's limit.
const MAX_RANK: usize = 64;

/// Which axis varies fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last.
    C,
    /// The first.
    Fortran,
}

/// A dense array in this machine's byte order.
#[derive(Debug)]
pub struct Array {
    dtype: DType,
    shape: Vec<usize>,
    order: Order,
    /// A mapping is aligned for any type, and can have huge pages, which fill in half the time.
    bytes: MmapMut,
}

/// The bytes in an array, or `u128::MAX` if there are more.
pub(crate) fn size_in_bytes(dtype: DType, shape: &[usize]) -> u128 {
    shape.iter().fold(dtype.size() as u128, |bytes, &extent| bytes.saturating_mul(extent as u128))
}

/// Refuses `bytes` for `what` if the machine has not that many free.
pub(crate) fn check_memory(what: impl std::fmt::Display, bytes: u128) -> Result<usize> {
    let needed = usize::try_from(bytes).unwrap_or(usize::MAX);
    match free_host_memory_below(needed) {
        Some(free) => bail!("{what} needs {bytes} bytes of memory, and {free} are free"),
        None => Ok(needed),
    }
}

impl Array {
    /// Checks that the machine can hold the array before it asks for the memory.
    pub fn zeros(dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        ensure!(
            shape.len() <= MAX_RANK,
            "it has {} axes, and the limit is {MAX_RANK}",
            shape.len()
        );
        let len = check_memory(format_args!("{dtype} {shape:?}"), size_in_bytes(dtype, shape))?;
        let non_empty: Vec<_> = shape.iter().map(|&extent| extent.max(1)).collect();
        ensure!(
            size_in_bytes(dtype, &non_empty) <= isize::MAX as u128,
            "its shape {shape:?} is too large"
        );
        let bytes =
            MmapMut::map_anon(len).with_context(|| format!("cannot get {len} bytes of memory"))?;
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        Ok(Self { dtype, shape: shape.to_vec(), order, bytes })
    }

    /// The elements of `array`, in C order.
    pub fn from_view<T: Scalar>(array: ArrayViewD<'_, T>) -> Result<Self> {
        let mut copy = Self::zeros(T::DTYPE, array.shape(), Order::C)?;
        ndarray::ArrayViewMutD::from_shape(array.shape(), copy.elements_mut())?.assign(&array);
        Ok(copy)
    }

    /// A copy, if there is the memory for one.
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::zeros(self.dtype, &self.shape, self.order)?;
        copy.bytes.copy_from_slice(&self.bytes);
        Ok(copy)
    }

    /// Fills the array from `reader`, whose numbers are big-endian or else little-endian.
    pub(crate) fn fill_from(
        &mut self,
        mut reader: impl Read,
        big_endian: bool,
    ) -> std::io::Result<()> {
        let number = self.dtype.size() / if self.dtype.is_complex() { 2 } else { 1 };
        // In chunks, so that each is still in the cache when it is swapped.
        self.bytes.chunks_mut(1 << 20).try_for_each(|chunk| {
            reader.read_exact(chunk)?;
            match number {
                _ if big_endian == cfg!(target_endian = "big") => {}
                2 => bytemuck::cast_slice_mut(chunk)
                    .iter_mut()
                    .for_each(|x: &mut u16| *x = x.swap_bytes()),
                4 => bytemuck::cast_slice_mut(chunk)
                    .iter_mut()
                    .for_each(|x: &mut u32| *x = x.swap_bytes()),
                8 => bytemuck::cast_slice_mut(chunk)
                    .iter_mut()
                    .for_each(|x: &mut u64| *x = x.swap_bytes()),
                _ => {}
            }
            Ok(())
        })
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How the elements lie in memory.
    pub fn order(&self) -> Order {
        self.order
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The memory as values of any type.
    pub fn elements<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }

    /// As [`elements`](Self::elements), to write.
    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes)
    }

    /// The array as one of `T`, which must have the size of an element.
    pub fn view<T: Pod>(&self) -> ArrayViewD<'_, T> {
        assert_eq!(size_of::<T>(), self.dtype.size());
        let shape = IxDyn(&self.shape).set_f(self.order == Order::Fortran);
        ArrayViewD::from_shape(shape, self.elements()).expect("`zeros` has checked the shape")
    }

    /// Every element, with the last axis varying fastest.
    pub fn values(&self) -> Box<dyn Iterator<Item = Value> + '_> {
        with_scalar!(self.dtype, T => match self.order {
            Order::C => Box::new(self.elements::<T>().iter().map(|x| x.value())),
            Order::Fortran => Box::new(self.view::<T>().into_iter().map(|x| x.value())),
        })
    }

    /// The same elements, which must be in C order, with another `shape`.
    pub fn reshaped(self, shape: Vec<usize>) -> Self {
        assert!(self.order == Order::C && shape.iter().product::<usize>() == self.len());
        Self { shape, ..self }
    }

    /// Reverses the order of the axes, and moves nothing.
    pub fn transpose(&mut self) {
        self.shape.reverse();
        self.order = if self.order == Order::C { Order::Fortran } else { Order::C };
    }

    /// The same numbers in another type, and whether a finite one has become infinite.
    ///
    /// Floating-point types round. Any other loss is an error.
    pub fn convert(self, dtype: DType) -> Result<(Self, bool)> {
        const CHUNK: usize = 1024;
        if dtype == self.dtype {
            return Ok((self, false));
        }
        let (mut converted, mut overflow) = (Self::zeros(dtype, &self.shape, self.order)?, false);
        // Going through a chunk of values takes a loop for each type, not one for each pair.
        let mut values = Vec::with_capacity(CHUNK);
        for start in (0..self.len()).step_by(CHUNK) {
            values.clear();
            with_scalar!(self.dtype, T => {
                values.extend(self.elements::<T>()[start..].iter().take(CHUNK).map(|x| x.value()));
            });
            with_scalar!(dtype, T => {
                for (place, &value) in converted.elements_mut::<T>()[start..].iter_mut().zip(&values) {
                    *place = T::from_value(value).with_context(|| format!("{dtype} cannot hold {value}"))?;
                    overflow |= dtype.is_single() && !place.value().complex().is_finite() && value.complex().is_finite();
                }
            });
        }
        Ok((converted, overflow))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::{Array, DType, Order};
    use ndarray::arr1;
    use proptest::prelude::*;

    /// Arrays of any type and order, filled with random bits.
    pub(crate) fn arrays(
        shapes: impl Strategy<Value = Vec<usize>>,
    ) -> impl Strategy<Value = Array> {
        let order = prop_oneof![Just(Order::C), Just(Order::Fortran)];
        (prop::sample::select(DType::ALL), shapes, order, any::<u64>()).prop_map(
            |(dtype, shape, order, seed)| {
                let mut array = Array::zeros(dtype, &shape, order).unwrap();
                fastrand::Rng::with_seed(seed).fill(array.elements_mut());
                array
            },
        )
    }

    impl Array {
        /// The type, the shape and every value, as in `int8 [2]: 1 2`.
        pub(crate) fn describe(&self) -> String {
            let values: String = self.values().map(|value| format!(" {value}")).collect();
            format!("{} {:?}:{values}", self.dtype, self.shape)
        }
    }

    #[test]
    fn only_floats_round() {
        let convert = |values: &[f64], dtype| {
            let array = Array::from_view(arr1(values).view().into_dyn()).unwrap();
            array
                .convert(dtype)
                .map(|(array, overflow)| (array.describe(), overflow))
                .map_err(|e| e.to_string())
        };
        assert_eq!(convert(&[255.0, -0.0], DType::Uint8), Ok(("uint8 [2]: 255 0".into(), false)));
        assert_eq!(
            convert(&[2049.0, 7e4], DType::Float16),
            Ok(("float16 [2]: 2048.0 inf".into(), true))
        );
        assert_eq!(
            convert(&[-1.5], DType::Complex64),
            Ok(("complex64 [1]: -1.5+0.0j".into(), false))
        );
        for (value, dtype) in [
            (256.0, DType::Uint8),
            (0.5, DType::Int64),
            (f64::NAN, DType::Int8),
            (2.0, DType::Bool),
        ] {
            assert_eq!(convert(&[value], dtype), Err(format!("{dtype} cannot hold {value:?}")));
        }
    }
}
