//! An array argument of any library: where it lies, and whether it may be written.

use crate::array::Array;
use crate::dtype::Dtype;
use crate::error::{Result, type_error, value_error};
use crate::queue::Queue;
use crate::staged::{RANK, Staged, padded};
use dlpark::ffi::{DLDeviceType, DLTensor};
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use dlpark::{DlpackFlags, TensorRef};
use inbounds::{DeviceChoice, Layout};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

thread_local! {
    static IS_TRACING: Cell<bool> = const { Cell::new(false) };
}

/// Says whether this thread's tensors have only shapes, so that calls are to do no work. Returns the old setting.
#[pyfunction]
pub(crate) fn set_tracing(is_tracing: bool) -> bool {
    IS_TRACING.replace(is_tracing)
}

pub(crate) fn is_tracing() -> bool {
    IS_TRACING.get()
}

/// `inbounds._libraries`, which knows the ways of NumPy, PyTorch and CuPy.
pub(crate) fn libraries(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("inbounds._libraries").map(Bound::unbind))?.bind(py))
}

/// Whose array it is. A result is of the last of these among a call's arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Library {
    Numpy,
    /// Any other with DLPack. Nothing is known of when it reuses memory.
    Other,
    Own,
    Cupy,
    Torch,
}

/// Another library's memory has the address of the layout's offset 0.
#[derive(Clone)]
pub(crate) enum Memory {
    Host(usize),
    Gpu(usize, Arc<Queue>),
    Own(Staged, Arc<Queue>),
    /// While tracing.
    Absent,
}

pub(crate) struct Operand<'py> {
    pub(crate) name: Cow<'static, str>,
    pub(crate) object: Bound<'py, PyAny>,
    pub(crate) library: Library,
    pub(crate) dtype: Dtype,
    pub(crate) rank: usize,
    pub(crate) layout: Layout<RANK>,
    pub(crate) memory: Memory,
    /// Why it cannot be an output, if so.
    pub(crate) unwritable: Option<String>,
    /// It keeps the memory alive.
    _capsule: Option<ImportedDlpack>,
}

/// What DLPack says of an array.
struct Exported {
    dtype: Dtype,
    rank: usize,
    layout: Layout<RANK>,
    start: usize,
    gpu: Option<usize>,
}

pub(crate) fn check_rank(name: &str, rank: usize) -> Result<()> {
    if rank > RANK {
        return value_error(format!(
            "`{name}` has {rank} axes, and the limit is {RANK}: merge some with `reshape`"
        ));
    }
    Ok(())
}

impl Exported {
    fn read(name: &str, tensor: TensorRef<'_>) -> Result<Self> {
        let (rank, device, dtype) = (tensor.ndim(), tensor.device(), tensor.dtype());
        let Some(dtype) = Dtype::of_dlpack(dtype) else {
            return type_error(format!(
                "`{name}` has a type of {} bits that inbounds lacks",
                dtype.bits
            ));
        };
        check_rank(name, rank)?;
        let gpu = match device.device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA => Some(device.device_id as usize),
            DLDeviceType(other) => {
                return value_error(format!(
                    "`{name}` is in memory of DLPack's type {other}, and must be in the host's or an NVIDIA GPU's \
                     own: managed memory is neither"
                ));
            }
        };
        let shape = padded(tensor.shape(), 1).map(|extent| extent as usize);
        // CuPy divides a negative stride's bytes as an unsigned number. Going back to bytes restores the sign.
        let signed = |stride: i64| {
            (stride as isize).wrapping_mul(dtype.size() as isize) / dtype.size() as isize
        };
        let strides = match tensor.strides() {
            Some(strides) => padded(strides, 0).map(signed),
            None => Layout::row_major(shape)?.strides(),
        };
        // The stride of an axis with one position is arbitrary.
        let strides = std::array::from_fn(|axis| if shape[axis] > 1 { strides[axis] } else { 0 });
        let backwards = |axis: usize| {
            shape[axis].saturating_sub(1).saturating_mul(isize::unsigned_abs(strides[axis].min(0)))
        };
        let layout = Layout::strided(
            shape,
            strides,
            (0..RANK).map(backwards).fold(0, usize::saturating_add),
        )?;
        let first =
            tensor.data_ptr().expose_provenance().wrapping_add(tensor.byte_offset() as usize);
        let start = first.wrapping_sub(layout.offset().wrapping_mul(dtype.size()));
        let alignment = dtype.size() / if dtype.is_complex() { 2 } else { 1 };
        if !layout.is_empty() && (first == 0 || !start.is_multiple_of(alignment)) {
            return value_error(format!(
                "`{name}` is at {first:#x}, where no array of {dtype} can start: copy it"
            ));
        }
        Ok(Self { dtype, rank, layout, start, gpu })
    }
}

impl<'py> Operand<'py> {
    pub(crate) fn read(
        name: impl Into<Cow<'static, str>>,
        object: &Bound<'py, PyAny>,
    ) -> Result<Self> {
        let (py, name) = (object.py(), name.into());
        let operand = |name, library, dtype, rank, layout, memory| Self {
            name,
            object: object.clone(),
            library,
            dtype,
            rank,
            layout,
            memory,
            unwritable: None,
            _capsule: None,
        };
        if let Ok(array) = object.cast::<Array>() {
            let Array { staged, rank, queue } = array.get();
            let memory = Memory::Own(staged.clone(), Arc::clone(queue));
            return Ok(operand(name, Library::Own, staged.dtype, *rank, staged.layout, memory));
        }
        if is_tracing() {
            let shape: Vec<usize> = object.getattr("shape")?.extract()?;
            check_rank(&name, shape.len())?;
            let (dtype, layout) =
                (Dtype::read(&object.getattr("dtype")?)?, Layout::row_major(padded(&shape, 1))?);
            return Ok(operand(name, Library::Torch, dtype, shape.len(), layout, Memory::Absent));
        }
        let exported = |name,
                        library,
                        Exported { dtype, rank, layout, start, gpu },
                        stream,
                        owner|
         -> Result<Self> {
            let memory = match gpu {
                Some(gpu) => {
                    Memory::Gpu(start, Queue::get(DeviceChoice::Cuda(gpu), stream, owner)?)
                }
                None => Memory::Host(start),
            };
            Ok(operand(name, library, dtype, rank, layout, memory))
        };
        if let Some((found, stream)) = plain_tensor(&name, object)? {
            return exported(name, Library::Torch, found, stream, None);
        }

        let answer = libraries(py)?.call_method1(intern!(py, "export"), (&*name, object))?;
        let (library, capsule, stream, owner, unwritable): (
            String,
            Bound<'_, PyAny>,
            _,
            _,
            Option<String>,
        ) = answer.extract()?;
        let library = match &*library {
            "numpy" => Library::Numpy,
            "torch" => Library::Torch,
            "cupy" => Library::Cupy,
            _ => Library::Other,
        };
        let capsule = from_dlpack(capsule.as_borrowed(), None, None)?;
        let found = match capsule.validate() {
            Ok(tensor) => Exported::read(&name, tensor)?,
            Err(error) => return value_error(format!("`{name}`: {error}")),
        };
        // An old capsule has no flag for this.
        let is_unknown = library == Library::Other && matches!(capsule, ImportedDlpack::Legacy(_));
        let is_read_only = is_unknown
            || capsule.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED);
        let unwritable = unwritable.or(is_read_only.then(|| "is read-only".to_owned()));
        Ok(Self {
            unwritable,
            _capsule: Some(capsule),
            ..exported(name, library, found, stream, owner)?
        })
    }

    /// `None` for Python's.
    pub(crate) fn optional(
        name: &'static str,
        object: Option<&Bound<'py, PyAny>>,
    ) -> Result<Option<Self>> {
        object.filter(|object| !object.is_none()).map(|object| Self::read(name, object)).transpose()
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.layout.shape()[RANK - self.rank..].into()
    }

    pub(crate) fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.memory {
            Memory::Gpu(_, queue) | Memory::Own(_, queue) => Some(queue),
            Memory::Host(_) | Memory::Absent => None,
        }
    }

    /// The bytes from the start of `other`'s layout to that of this one's, if the two are in one memory.
    fn distance_from(&self, other: &Self) -> Option<i128> {
        match (&self.memory, &other.memory) {
            (&Memory::Host(own), &Memory::Host(other))
            | (&Memory::Gpu(own, _), &Memory::Gpu(other, _)) => Some(own as i128 - other as i128),
            (Memory::Own(own, _), Memory::Own(other, _)) => {
                Arc::ptr_eq(&own.held, &other.held).then_some(0)
            }
            _ => None,
        }
    }

    /// Whether the two are the same elements in the same order.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.distance_from(other) == Some(0)
            && (self.layout, self.dtype) == (other.layout, other.dtype)
    }

    /// As [`Layout::may_overlap`]. Elements of two sizes are taken to overlap if they interleave.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let Some(distance) = self.distance_from(other) else { return false };
        if distance < 0 {
            return other.may_overlap(self);
        }
        let (size, layout) = (other.dtype.size() as i128, self.layout);
        if layout.is_empty() || distance >= other.layout.required_len() as i128 * size {
            return false;
        }
        let moved = Layout::strided(
            layout.shape(),
            layout.strides(),
            layout.offset() + (distance / size) as usize,
        );
        let is_comparable = self.dtype.size() == other.dtype.size() && distance % size == 0;
        !is_comparable || !moved.is_ok_and(|moved| !moved.may_overlap(&other.layout))
    }
}

/// A `torch.Tensor` that needs no special care, with its stream, by DLPack's C functions. They take a tenth of the time.
fn plain_tensor(name: &str, object: &Bound<'_, PyAny>) -> Result<Option<(Exported, usize)>> {
    static TENSOR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let (py, class) = (object.py(), object.get_type());
    match TENSOR.get(py) {
        Some(tensor) if tensor.is(&class) => {}
        None if class.name()? == "Tensor" && class.module()? == "torch" => {
            drop(TENSOR.set(py, class.unbind()))
        }
        _ => return Ok(None),
    }
    let Ok(Some(api)) = ExchangeApi::from_object(object.as_borrowed()) else { return Ok(None) };
    let read = |tensor: &DLTensor, stream: *mut std::ffi::c_void| {
        // SAFETY: PyTorch has just filled it in.
        let tensor = unsafe { TensorRef::from_raw(tensor) }.ok()?;
        Some((Exported::read(name, tensor).ok()?, stream.expose_provenance()))
    };
    // The slower way says what is wrong.
    let Ok(Some((found, stream))) = api.with_tensor_view_no_sync(object.as_borrowed(), read) else {
        return Ok(None);
    };
    let needs_care = object.getattr(intern!(py, "requires_grad"))?.is_truthy()?
        || object.call_method0(intern!(py, "is_neg"))?.is_truthy()?
        || found.dtype.is_complex() && object.call_method0(intern!(py, "is_conj"))?.is_truthy()?;
    Ok((!needs_care).then_some((found, stream)))
}
