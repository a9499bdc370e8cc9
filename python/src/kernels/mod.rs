//! A user's kernels: opening their library, choosing an instance, and launching it.

mod arguments;
mod signature;

pub(crate) use arguments::Tiled;

use crate::call::Call;
use crate::error::{Result, type_error, value_error};
use crate::operand::is_tracing;
use arguments::{Argument, Bound as BoundArgument};
use inbounds::{DeviceChoice, Error, ErrorKind};
use inbounds_plugin::{Exports, SYMBOL, Stop};
use inbounds_runtime::__internal::launch_untyped;
use pyo3::exceptions::{PyKeyError, PyOSError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use signature::{name_of, parameters, signature};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A `#[kernel]` function from `load`. Call it with an argument for each parameter but its `Shared` arrays.
///
/// A generic one takes the instance that fits its arrays, and `kernel["f32, 4"]` names one.
#[pyclass(frozen, module = "inbounds")]
pub(crate) struct Kernel {
    /// At least one. Their parameters have the same names.
    instances: Vec<inbounds_plugin::Kernel>,
    checks: bool,
    /// What pickles as the library.
    library: Py<PyAny>,
}

/// The kernels in the shared library at `path`, which must have been built from this package's sources.
#[pyfunction]
pub(crate) fn open_library(
    path: PathBuf,
    checks: bool,
    library: &Bound<'_, PyAny>,
) -> Result<BTreeMap<&'static str, Kernel>> {
    // SAFETY: the package has checked the file's hash and fingerprint, so this is its function, and it is never unloaded.
    let instances = unsafe {
        libloading::Library::new(&path).and_then(|opened| {
            let exports =
                Box::leak(Box::new(opened)).get::<extern "C" fn() -> Exports>(SYMBOL.as_bytes())?;
            Ok(inbounds_plugin::import(exports()))
        })
    };
    let mut instances = instances
        .map_err(|error| PyOSError::new_err(format!("the kernels cannot be loaded: {error}")))?;
    instances.sort_by_key(|instance| instance.code.name);
    let mut kernels = BTreeMap::new();
    for instance in instances {
        let name = name_of(instance.code);
        let new = || Kernel { instances: Vec::new(), checks, library: library.clone().unbind() };
        let known = &mut kernels.entry(name).or_insert_with(new).instances;
        let names = |code| parameters(code).map(|parameter| parameter.name);
        if known.iter().any(|other| {
            other.code.name == instance.code.name || names(other.code).ne(names(instance.code))
        }) {
            return value_error(format!("two kernels are called {name}: rename one"));
        }
        known.push(instance);
    }
    Ok(kernels)
}

impl Kernel {
    /// The one instance that takes these arrays.
    fn choose(&self, arguments: &[Argument<'_>]) -> Result<inbounds_plugin::Kernel> {
        let misfit = |instance: &inbounds_plugin::Kernel| {
            parameters(instance.code)
                .zip(arguments)
                .find_map(|(parameter, argument)| argument.misfit(parameter))
        };
        let mut fitting = self.instances.iter().filter(|instance| misfit(instance).is_none());
        let name = self.name();
        match (fitting.next(), fitting.next()) {
            (Some(&only), None) => Ok(only),
            (Some(first), Some(second)) => {
                let (first, second) = (first.code.name, second.code.name);
                let arguments = first[name.len()..].trim_matches(['<', '>']);
                type_error(format!(
                    "kernel {name}: both {first} and {second} fit: name one, as in {name}[{arguments:?}]"
                ))
            }
            (None, _) => {
                let mut misfits = self.instances.iter().filter_map(misfit);
                let (is_type, problem) = misfits
                    .clone()
                    .find(|(is_type, _)| !is_type)
                    .or(misfits.next())
                    .expect("none fits");
                let message = format!("kernel {name}: {problem}. It is\n{}", self.__repr__());
                if is_type { type_error(message) } else { value_error(message) }
            }
        }
    }
}

#[pymethods]
impl Kernel {
    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__(
        &self,
        arguments: &Bound<'_, PyTuple>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> Result<()> {
        // A kernel makes no array, so there is nothing to trace.
        if is_tracing() {
            return Ok(());
        }
        let (py, arguments) =
            (arguments.py(), Argument::read_all(self.instances[0].code, arguments, keywords)?);
        let (instance, checks) = (self.choose(&arguments)?, self.checks);
        let name = format!("kernel {}", instance.code.name);
        let mut call = Call::on(
            py,
            &name,
            arguments.iter().filter_map(Argument::operand),
            checks.then_some("sim"),
        )?;
        if checks && call.queue.choice() != DeviceChoice::Sim {
            let device = call.queue.choice();
            return value_error(format!(
                "{name}: `check` runs it on the simulator, and its arrays are on {device}: pass NumPy's"
            ));
        }
        let bound = parameters(instance.code)
            .zip(&arguments)
            .map(|(parameter, given)| given.bind(parameter, &name, &mut call));
        let bound = bound.collect::<Result<Vec<_>>>()?;
        call.run(move |device| {
            let simulate = |launch: inbounds_runtime::kernel::abi::Simulation<'_>| {
                // SAFETY: the runtime has checked the launch for this kernel's code.
                unsafe { instance.simulate(&launch, checks) }.map_err(|stop| match stop {
                    Stop::Fault(text) => Error::new(ErrorKind::Fault, text),
                    Stop::OutOfMemory(text) => Error::new(ErrorKind::OutOfMemory, text),
                })
            };
            let given = Vec::from_iter(bound.iter().map(BoundArgument::given));
            // SAFETY: the library has described its own code. The call has made each array that is written an output.
            unsafe { launch_untyped(device, instance.code, &given, &simulate) }.map_err(|error| {
                match error.kind() {
                    ErrorKind::Fault => error,
                    _ => error.within(format_args!("kernel {}", instance.code.name)),
                }
            })
        })
    }

    fn __getitem__(&self, py: Python<'_>, arguments: &str) -> PyResult<Self> {
        let wanted = format!("{}<{arguments}>", self.name()).replace(' ', "");
        let Some(&instance) =
            self.instances.iter().find(|instance| instance.code.name.replace(' ', "") == wanted)
        else {
            let names = Vec::from_iter(self.instances.iter().map(|instance| instance.code.name));
            return Err(PyKeyError::new_err(format!(
                "there is no {wanted}, only {}",
                names.join(", ")
            )));
        };
        Ok(Self {
            instances: vec![instance],
            checks: self.checks,
            library: self.library.clone_ref(py),
        })
    }

    #[getter(__name__)]
    fn name(&self) -> &'static str {
        name_of(self.instances[0].code)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let full = if let [only] = &self.instances[..] { only.code.name } else { self.name() };
        let find = py.import("inbounds._kernels")?.getattr("find")?;
        Ok((find, (&self.library, self.checks, full).into_pyobject(py)?))
    }

    fn __repr__(&self) -> String {
        Vec::from_iter(self.instances.iter().map(|instance| signature(instance.code))).join("\n")
    }
}
