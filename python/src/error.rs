//! Our errors as Python's exceptions.

use inbounds::ErrorKind;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::convert::Infallible;

pyo3::create_exception!(
    inbounds,
    KernelFault,
    PyRuntimeError,
    "A failed check or a panic in a kernel. The device stays usable."
);

/// An exception that `?` can make of any error here.
pub(crate) struct Error(PyErr);

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn value_error<T>(message: impl Into<String>) -> Result<T> {
    Err(PyValueError::new_err(message.into()).into())
}

pub(crate) fn type_error<T>(message: impl Into<String>) -> Result<T> {
    Err(PyTypeError::new_err(message.into()).into())
}

/// A dictionary of a Python function's arguments as a struct, with an error that names the argument and no type of ours.
pub(crate) fn arguments<'py, T: for<'a> FromPyObject<'a, 'py, Error = PyErr>>(
    given: &Bound<'py, PyAny>,
) -> PyResult<T> {
    given.extract().map_err(|error: PyErr| {
        let Some(cause) = error.cause(given.py()) else { return error };
        let field = error.value(given.py()).to_string();
        PyTypeError::new_err(format!(
            "`{}`: {}",
            field.rsplit('.').next().unwrap_or(&field),
            cause.value(given.py())
        ))
    })
}

impl From<inbounds::Error> for Error {
    fn from(error: inbounds::Error) -> Self {
        let message = error.to_string();
        Self(match error.kind() {
            ErrorKind::Fault => KernelFault::new_err(message),
            ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
            ErrorKind::Driver | ErrorKind::Unavailable | ErrorKind::Recording => {
                PyRuntimeError::new_err(message)
            }
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<inbounds::index::LayoutError> for Error {
    fn from(error: inbounds::index::LayoutError) -> Self {
        inbounds::Error::from(error).into()
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(Error(error): Error) -> Self {
        error
    }
}
