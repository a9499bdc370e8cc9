//! One call: its queue, the rules of the borrow checker, and the way of each array to the device and back.

use crate::array::Array;
use crate::dtype::Dtype;
use crate::error::{Result, type_error, value_error};
use crate::operand::{Library, Memory, Operand, check_rank, is_tracing, libraries};
use crate::queue::{self, Queue};
use crate::staged::{RANK, Staged, padded};
use inbounds::{Device, DeviceChoice, Layout};
use inbounds_runtime::__internal::Storage;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use std::sync::Arc;

pub(crate) struct Call<'a, 'py> {
    py: Python<'py>,
    name: &'a str,
    operands: Vec<&'a Operand<'py>>,
    pub(crate) queue: Arc<Queue>,
    /// An input that an output may be, with its place on the device once it has one.
    in_place: Option<(&'a Operand<'py>, Option<Staged>)>,
    /// Converted inputs and new results.
    made: Vec<Operand<'py>>,
    /// Each with the start and the layout of the host's array.
    downloads: Vec<(Staged, usize, Layout<RANK>)>,
    /// PyTorch's tensors among the given outputs.
    changed: Vec<&'a Bound<'py, PyAny>>,
}

/// An output, for Python and for the work.
pub(crate) type Output<'py> = (Bound<'py, PyAny>, Staged);

impl<'a, 'py> Call<'a, 'py> {
    /// A call on the device of `operands`, or on `otherwise` or the default one if they are all the host's.
    pub(crate) fn on(
        py: Python<'py>,
        name: &'a str,
        operands: impl IntoIterator<Item = &'a Operand<'py>>,
        otherwise: Option<&str>,
    ) -> Result<Self> {
        queue::check_process()?;
        let operands = Vec::from_iter(operands);
        let placed = operands.iter().filter_map(|operand| Some((operand, operand.queue()?)));
        let queue = match placed.max_by_key(|(operand, _)| operand.library) {
            None => Queue::home(py, if is_tracing() { Some("sim") } else { otherwise })?,
            Some((leader, queue)) => {
                for operand in &operands {
                    let place = match operand.queue() {
                        Some(other) if other.choice() != queue.choice() => {
                            other.choice().to_string()
                        }
                        None if leader.library > Library::Own => "the host".to_owned(),
                        _ => continue,
                    };
                    let (first, second, device) = (&leader.name, &operand.name, queue.choice());
                    return value_error(format!(
                        "{name}: `{first}` is on {device} and `{second}` on {place}: move them to one device"
                    ));
                }
                Arc::clone(queue)
            }
        };
        let (made, downloads, changed) = Default::default();
        Ok(Self { py, name, operands, queue, in_place: None, made, downloads, changed })
    }

    pub(crate) fn new(
        py: Python<'py>,
        name: &'a str,
        operands: impl IntoIterator<Item = &'a Operand<'py>>,
    ) -> Result<Self> {
        Self::on(py, name, operands, None)
    }

    /// `operand` as `dtype`, to read. Its own library converts it.
    pub(crate) fn input(&mut self, operand: &Operand<'py>, dtype: Dtype) -> Result<Staged> {
        if operand.dtype == dtype {
            return self.stage(operand, true);
        }
        if operand.dtype.is_complex() && !dtype.is_complex() {
            let (call, name) = (self.name, &operand.name);
            return type_error(format!(
                "{call}: `{name}` holds complex numbers, which {dtype} cannot"
            ));
        }
        let converted = libraries(self.py)?
            .call_method1("convert", (&*operand.name, &operand.object, dtype.name()))?;
        let converted = Operand::read(operand.name.clone(), &converted)?;
        let staged = self.stage(&converted, true);
        self.made.push(converted);
        staged
    }

    /// Like [`input`](Self::input), but a later output may be this very array, and is then the same `Staged`.
    pub(crate) fn input_in_place(
        &mut self,
        operand: &'a Operand<'py>,
        dtype: Dtype,
    ) -> Result<Staged> {
        let staged = self.input(operand, dtype)?;
        self.in_place = Some((operand, (operand.dtype == dtype).then(|| staged.clone())));
        Ok(staged)
    }

    /// `operand`, to write, and if the work `reads` it to read too.
    pub(crate) fn output(&mut self, operand: &'a Operand<'py>, reads: bool) -> Result<Staged> {
        let same = self.in_place.as_ref().filter(|(input, _)| input.is(operand));
        let is_apart = |other: &Operand<'py>| {
            std::ptr::eq(other, operand)
                || same.is_some_and(|&(input, _)| std::ptr::eq(input, other))
                || !operand.may_overlap(other)
        };
        let problem =
            match (&operand.unwritable, self.operands.iter().find(|other| !is_apart(other))) {
                (Some(reason), _) => Some(reason.clone()),
                _ if operand.layout.check_writable().is_err() => Some(
                    "may overlap itself, as a broadcast array does: give it memory of its own"
                        .to_owned(),
                ),
                (_, Some(other)) => {
                    Some(format!("may overlap `{}`: copy one of the two first", other.name))
                }
                _ => None,
            };
        if let Some(problem) = problem {
            return value_error(format!(
                "{}: `{}` is written, and {problem}",
                self.name, operand.name
            ));
        }
        let staged = same
            .and_then(|(_, staged)| staged.clone())
            .map_or_else(|| self.stage(operand, reads), Ok)?;
        if operand.library == Library::Torch {
            self.changed.push(&operand.object);
        }
        self.download_later(operand, &staged);
        Ok(staged)
    }

    /// `given` if it has this type and shape, or else a new array of the arguments' library.
    pub(crate) fn result(
        &mut self,
        given: Option<&'a Operand<'py>>,
        dtype: Dtype,
        shape: &[usize],
        reads: bool,
    ) -> Result<Output<'py>> {
        let call = self.name;
        if let Some(given @ Operand { name, .. }) = given {
            if given.dtype != dtype {
                return type_error(format!(
                    "{call}: `{name}` is {}, and the result is {dtype}",
                    given.dtype
                ));
            }
            if given.shape() != shape {
                return value_error(format!(
                    "{call}: `{name}` is {:?}, and the result is {shape:?}",
                    given.shape()
                ));
            }
            return Ok((given.object.clone(), self.output(given, reads)?));
        }
        check_rank("out", shape.len())?;
        // An array on a device counts before one on the host.
        let model =
            self.operands.iter().max_by_key(|operand| (operand.queue().is_some(), operand.library));
        let model = model.expect("an operation has an input");
        if model.queue().is_some() && model.library <= Library::Own {
            let staged = Staged::new(&self.queue.device, dtype, padded(shape, 1))?;
            let array =
                Array { staged: staged.clone(), rank: shape.len(), queue: Arc::clone(&self.queue) };
            return Ok((Bound::new(self.py, array)?.into_any(), staged));
        }
        let object = libraries(self.py)?
            .call_method1(intern!(self.py, "empty"), (&model.object, shape, dtype.name()))?;
        let operand = Operand::read("out", &object)?;
        let staged = self.stage(&operand, false)?;
        self.download_later(&operand, &staged);
        self.made.push(operand);
        Ok((object, staged))
    }

    fn download_later(&mut self, operand: &Operand<'py>, staged: &Staged) {
        if let Memory::Host(start) = operand.memory {
            self.downloads.push((staged.clone(), start, operand.layout));
        }
    }

    fn stage(&self, operand: &Operand<'py>, uploads: bool) -> Result<Staged> {
        let (device, &Operand { dtype, layout, .. }) = (&self.queue.device, operand);
        let within = |error: inbounds::Error| {
            error.within(format_args!("{}: `{}`", self.name, operand.name))
        };
        Ok(match operand.memory {
            Memory::Own(ref staged, _) => staged.clone(),
            Memory::Absent => Staged::of(Storage::new(device, 0, 1)?, layout, dtype),
            Memory::Gpu(start, _) => {
                self.borrow(start, layout, dtype, dtype.size()).map_err(within)?
            }
            Memory::Host(start) => {
                let staged = Staged::new(device, dtype, layout.shape()).map_err(within)?;
                if uploads {
                    // The upload could else wait where Ctrl-C does not reach.
                    if self.queue.choice() != DeviceChoice::Sim {
                        self.queue.wait(self.py)?;
                    }
                    // SAFETY: the operand keeps these elements alive, and has checked their alignment.
                    let upload = || unsafe { staged.transfer(device, start, layout, true) };
                    self.py.detach(upload).map_err(within)?;
                }
                staged
            }
        })
    }

    /// An operand's elements of `size` bytes, in a layout that starts at the address `start`.
    fn borrow(
        &self,
        start: usize,
        layout: Layout<RANK>,
        dtype: Dtype,
        size: usize,
    ) -> inbounds::Result<Staged> {
        let first = start.wrapping_add(layout.offset().wrapping_mul(size)) as u64;
        // SAFETY: the operand keeps the memory alive during the call. PyTorch and CuPy reuse it only in stream order,
        // which `run` keeps, and for another library's it waits. `output` makes the other checks.
        let borrowed = unsafe {
            Storage::borrow(&self.queue.device, first, layout.shape(), layout.strides(), size)
        };
        borrowed.map(|(storage, layout)| Staged::of(storage, layout, dtype))
    }

    /// The memory of an operand that is `staged`, and its layout as structs of `size` bytes, which are its last axis.
    pub(crate) fn as_structs(
        &self,
        operand: &Operand<'py>,
        staged: Staged,
        size: usize,
    ) -> Result<(Staged, Layout<RANK>)> {
        let subject = format!("{}: `{}`", self.name, operand.name);
        match (&operand.memory, fold(operand.layout), fold(staged.layout)) {
            // The buffer must start a whole number of structs before the array.
            (&Memory::Gpu(start, _), Some(layout), _) => {
                let staged = self
                    .borrow(start, layout, operand.dtype, size)
                    .map_err(|error| error.within(subject))?;
                Ok((staged.clone(), staged.layout))
            }
            (Memory::Host(_) | Memory::Own(..), _, Some(layout)) => Ok((staged, layout)),
            _ => value_error(format!(
                "{subject} holds structs, so its rows must be contiguous and whole rows apart: copy it"
            )),
        }
    }

    /// Queues `work` in order with each operand's stream, and waits only if a result goes to the host.
    pub(crate) fn run(
        self,
        work: impl FnOnce(&Device) -> inbounds::Result<()> + Send + 'static,
    ) -> Result<()> {
        let Self { py, queue, operands, downloads, .. } = &self;
        if is_tracing() {
            return Ok(());
        }
        let others = operands
            .iter()
            .filter_map(|operand| operand.queue())
            .filter(|other| !Arc::ptr_eq(other, queue));
        others.clone().try_for_each(|other| queue.follow(other))?;
        let queued = queue.run(*py, work);
        others.clone().try_for_each(|other| other.follow(queue))?;
        if operands
            .iter()
            .any(|operand| operand.library == Library::Other && operand.queue().is_some())
        {
            py.detach(|| queue.device.event()?.wait())?;
        }
        queued?;
        // Autograd then notices that a tensor that it has saved is overwritten.
        static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        for &tensor in &self.changed {
            INCREMENT.import(*py, "torch.autograd.graph", "increment_version")?.call1((tensor,))?;
        }
        if !downloads.is_empty() {
            queue.wait(*py)?;
        }
        for (staged, start, layout) in downloads {
            // SAFETY: an operand keeps the elements alive. They are new, or `output` has checked them.
            py.detach(|| unsafe { staged.transfer(&queue.device, *start, *layout, false) })?;
        }
        Ok(())
    }
}

/// `layout`, whose last axis makes one struct, as structs. `None` unless each is contiguous and they lie on one grid.
fn fold(layout: Layout<RANK>) -> Option<Layout<RANK>> {
    let ([shape @ .., parts], [strides @ .., step]) = (layout.shape(), layout.strides());
    let whole = |count: isize| (count % parts as isize == 0).then_some(count / parts as isize);
    let mut folded = [0; RANK - 1];
    for axis in (0..RANK - 1).filter(|&axis| shape[axis] > 1 && !layout.is_empty()) {
        folded[axis] = whole(strides[axis])?;
    }
    let offset =
        whole(layout.offset() as isize).filter(|_| step == 1 || parts == 1 || layout.is_empty())?;
    Layout::strided(padded(&shape, 1), padded(&folded, 0), offset as usize).ok()
}
