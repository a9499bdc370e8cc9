//! `inbounds.Array`: data that stays on the device with no other library.

use crate::call::Call;
use crate::dtype::Dtype;
use crate::error::{Result, type_error, value_error};
use crate::operand::{Operand, check_rank, libraries};
use crate::queue::Queue;
use crate::staged::{RANK, Staged, padded};
use inbounds::Layout;
use inbounds_runtime::__internal::Storage;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyBool, PySlice, PyTuple};
use std::sync::Arc;

/// An array on a device, from `asarray`, `zeros` or an operation on such arrays.
///
/// Basic indexing, `T`, `mT` and `transpose` give views. `numpy.asarray` downloads it, as do a comparison and `bool`.
#[pyclass(frozen, module = "inbounds")]
pub(crate) struct Array {
    pub(crate) staged: Staged,
    pub(crate) rank: usize,
    pub(crate) queue: Arc<Queue>,
}

impl Array {
    /// The view that has these extents and strides, and starts at `offset`.
    fn view(&self, axes: &[(usize, isize)], offset: isize) -> Result<Self> {
        let all = padded(axes, (1, 0));
        let strides = all.map(|(extent, stride)| if extent > 1 { stride } else { 0 });
        let layout =
            Layout::strided(all.map(|(extent, _)| extent), strides, offset.max(0) as usize)?;
        Ok(Self {
            staged: self.staged.with(layout),
            rank: axes.len(),
            queue: Arc::clone(&self.queue),
        })
    }

    fn axes(&self) -> Vec<(usize, isize)> {
        let layout = self.staged.layout;
        layout.shape().into_iter().zip(layout.strides()).skip(RANK - self.rank).collect()
    }
}

#[pymethods]
impl Array {
    /// The extent of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.axes().iter().map(|&(extent, _)| extent))
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.rank
    }

    /// The name of the elements' type, such as "float32".
    #[getter]
    fn dtype(&self) -> &'static str {
        self.staged.dtype.name()
    }

    /// "cuda:N" or "sim".
    #[getter]
    fn device(&self) -> String {
        self.queue.choice().to_string()
    }

    /// The view with the axes in reverse order.
    #[getter(T)]
    fn transposed(&self) -> Result<Self> {
        self.view(
            &Vec::from_iter(self.axes().into_iter().rev()),
            self.staged.layout.offset() as isize,
        )
    }

    /// The view with the last two axes swapped.
    #[getter(mT)]
    fn matrices_transposed(&self) -> Result<Self> {
        let mut axes = self.axes();
        let Some([rows, cols]) = axes.last_chunk_mut() else {
            return value_error("`mT` needs at least two axes");
        };
        std::mem::swap(rows, cols);
        self.view(&axes, self.staged.layout.offset() as isize)
    }

    /// The view with the `axes` in this order, as in NumPy. With none it is `T`.
    #[pyo3(signature = (*axes))]
    fn transpose(&self, axes: &Bound<'_, PyTuple>) -> Result<Self> {
        if axes.is_empty() {
            return self.transposed();
        }
        let given: Vec<isize> =
            axes.extract::<(_,)>().map_or_else(|_| axes.extract(), |(all,)| Ok(all))?;
        let (own, rank) = (self.axes(), self.rank as isize);
        let order =
            Vec::from_iter(given.iter().map(|&axis| if axis < 0 { axis + rank } else { axis }));
        if order.len() != self.rank || !(0..rank).all(|axis| order.contains(&axis)) {
            return value_error(format!(
                "transpose: {given:?} must name each of the {rank} axes once"
            ));
        }
        self.view(
            &Vec::from_iter(order.iter().map(|&axis| own[axis as usize])),
            self.staged.layout.offset() as isize,
        )
    }

    fn __len__(&self) -> Result<usize> {
        self.axes()
            .first()
            .map_or_else(|| type_error("an array of no axes has no length"), |axis| Ok(axis.0))
    }

    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> Result<Self> {
        let mut keys =
            key.cast::<PyTuple>().map_or_else(|_| vec![key.clone()], |keys| keys.iter().collect());
        let added = keys.iter().filter(|key| key.is_none()).count();
        if let Some(at) = keys.iter().position(|key| key.is(key.py().Ellipsis())) {
            let left = (self.rank + added + 1).saturating_sub(keys.len());
            keys.splice(at..=at, vec![PySlice::full(key.py()).into_any(); left]);
        }
        if keys.len() - added > self.rank {
            return Err(PyIndexError::new_err(format!(
                "{} indices are too many for {} axes",
                keys.len() - added,
                self.rank
            ))
            .into());
        }
        let (mut kept, mut offset) = (Vec::new(), self.staged.layout.offset() as isize);
        let mut axes = self.axes().into_iter();
        for key in &keys {
            if key.is_none() {
                kept.push((1, 0));
                continue;
            }
            let (extent, stride) = axes.next().expect("each index has an axis");
            let len = extent as isize;
            if let Ok(slice) = key.cast::<PySlice>() {
                let part = slice.indices(len)?;
                kept.push((part.slicelength, stride.wrapping_mul(part.step)));
                offset += part.start * stride;
            } else if let Some(index) =
                key.extract::<isize>().ok().filter(|_| !key.is_instance_of::<PyBool>())
            {
                if !(-len..len).contains(&index) {
                    return Err(PyIndexError::new_err(format!(
                        "index {index} is out of bounds for an extent of {len}"
                    ))
                    .into());
                }
                offset += index.rem_euclid(len) * stride;
            } else {
                return type_error(format!(
                    "an index is an integer, a slice, `None` or one `...`, and this is {}",
                    key.repr()?
                ));
            }
        }
        kept.extend(axes);
        if kept.len() > RANK {
            return value_error(format!(
                "the view has {} axes, and the limit is {RANK}",
                kept.len()
            ));
        }
        self.view(&kept, offset)
    }

    /// Waits, and copies the elements to a new NumPy array. It raises a pending `KernelFault`.
    fn numpy<'py>(this: &Bound<'py, Self>) -> Result<Bound<'py, PyAny>> {
        let (py, array) = (this.py(), this.get());
        let out =
            libraries(py)?.call_method1("empty", (py.None(), array.shape(py)?, array.dtype()))?;
        crate::ops::elementwise::copy(this, Some(&out))
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return value_error("the array is on a device, so NumPy can only have a copy");
        }
        let array = Self::numpy(this)?;
        Ok(dtype.map_or(Ok(array.clone()), |dtype| array.call_method1("astype", (dtype,)))?)
    }

    fn __bool__(this: &Bound<'_, Self>) -> Result<bool> {
        Ok(Self::numpy(this)?.is_truthy()?)
    }

    fn __richcmp__<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, PyAny>,
        how: CompareOp,
    ) -> Result<Bound<'py, PyAny>> {
        Ok(Self::numpy(this)?.rich_compare(other, how)?)
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyAny>,))> {
        Ok((this.py().import("inbounds")?.getattr("asarray")?, (Self::numpy(this)?,)))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!(
            "inbounds.Array(shape={}, dtype={}, device={})",
            self.shape(py)?,
            self.dtype(),
            self.device()
        ))
    }
}

/// Copies `x` to an `Array`, unless it is one of that type on that device.
///
/// `x` is any array, or what `numpy.asarray` takes. `device` is "cuda:N" or "sim": by default that of `x`, or for a
/// host array `device()`.
#[pyfunction]
#[pyo3(signature = (x, dtype=None, *, device=None))]
pub(crate) fn asarray<'py>(
    x: &Bound<'py, PyAny>,
    dtype: Option<&Bound<'py, PyAny>>,
    device: Option<&str>,
) -> Result<Bound<'py, PyAny>> {
    let (py, x) = (x.py(), Operand::read("x", x)?);
    let dtype = dtype.map_or(Ok(x.dtype), Dtype::read)?;
    let own_device = x.queue().map(|queue| queue.choice().to_string());
    let queue = Queue::home(py, device.or(own_device.as_deref()))?;
    if let Ok(array) = x.object.cast::<Array>() {
        if !Arc::ptr_eq(&array.get().queue, &queue) {
            return asarray(
                &Array::numpy(array)?,
                Some(dtype.name().into_pyobject(py)?.as_any()),
                device,
            );
        } else if dtype == x.dtype {
            return Ok(x.object);
        }
    }
    let staged = Staged::new(&queue.device, dtype, x.layout.shape())?;
    let out =
        Operand::read("out", Bound::new(py, Array { staged, rank: x.rank, queue })?.as_any())?;
    let mut call = Call::new(py, "asarray", [&x, &out])?;
    let (from, to) = (call.input(&x, dtype)?, call.output(&out, false)?);
    call.run(move |device| to.assign(device, &from))?;
    Ok(out.object)
}

/// A new `Array` of zeros, on `device` or else on `device()`. The type is float32 unless another is given.
#[pyfunction]
#[pyo3(signature = (shape, dtype=None, *, device=None))]
pub(crate) fn zeros(
    shape: &Bound<'_, PyAny>,
    dtype: Option<&Bound<'_, PyAny>>,
    device: Option<&str>,
) -> Result<Array> {
    let extents: Vec<isize> = shape.extract().map(|len| vec![len]).or_else(|_| shape.extract())?;
    let Ok(extents) = extents
        .iter()
        .map(|&extent| extent.try_into())
        .collect::<std::result::Result<Vec<usize>, _>>()
    else {
        return value_error(format!(
            "zeros: the shape is {extents:?}, and no extent can be below 0"
        ));
    };
    check_rank("shape", extents.len())?;
    let dtype = dtype.map_or(Ok(Dtype::Plain(inbounds_io::DType::Float32)), Dtype::read)?;
    let Ok(layout) = Layout::row_major(padded(&extents, 1)) else {
        return value_error(format!("zeros: the shape {extents:?} has too many elements to count"));
    };
    let queue = Queue::home(shape.py(), device)?;
    let mut storage = Storage::new(&queue.device, layout.len(), dtype.size())?;
    storage.clear()?;
    Ok(Array { staged: Staged::of(storage, layout, dtype), rank: extents.len(), queue })
}
