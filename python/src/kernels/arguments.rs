//! Python's values as a kernel's arguments.

use super::signature::{name_of, parameters, signature};
use crate::call::Call;
use crate::dtype::Dtype;
use crate::error::{Result, type_error, value_error};
use crate::operand::{Operand, libraries};
use crate::staged::{RANK, Staged};
use inbounds::index::WHOLE;
use inbounds::{Blocks, Complex, Layout, bf16, f16};
use inbounds_runtime::__internal::Given;
use inbounds_runtime::kernel::abi::{Code, Holds, Parameter, Part, Takes};
use pyo3::Bound as Object;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// An array with the extents of its tiles, for a kernel's tile that names none. `None` takes a whole axis.
#[pyclass(frozen, module = "inbounds")]
pub(crate) struct Tiled {
    array: Py<PyAny>,
    tile: Vec<usize>,
}

#[pymethods]
impl Tiled {
    #[new]
    fn new(array: Py<PyAny>, tile: Vec<Option<usize>>) -> Self {
        Self { array, tile: tile.into_iter().map(|extent| extent.unwrap_or(WHOLE)).collect() }
    }
}

/// As it was passed.
#[allow(clippy::large_enum_variant, reason = "most are arrays")]
pub(super) enum Argument<'py> {
    Array(Operand<'py>, Option<Vec<usize>>),
    Other(Object<'py, PyAny>),
}

/// Ready for one instance.
#[allow(clippy::large_enum_variant, reason = "most are arrays")]
pub(super) enum Bound {
    None,
    Value(Vec<u8>),
    /// The layout counts the parameter's elements, which may be structs.
    Array(Staged, Layout<RANK>, Option<Vec<usize>>),
    Blocks(Blocks),
    Length(usize),
}

impl Bound {
    pub(super) fn given(&self) -> Given<'_> {
        match self {
            Self::None => Given::None,
            Self::Value(bytes) => Given::Value(bytes),
            Self::Array(staged, layout, tile) => {
                Given::Array(staged.storage(), *layout, tile.as_deref())
            }
            &Self::Blocks(blocks) => Given::Blocks(blocks),
            &Self::Length(len) => Given::Length(len),
        }
    }
}

impl<'py> Argument<'py> {
    /// One for each of the parameters.
    pub(super) fn read_all(
        code: &Code,
        by_place: &Object<'py, PyTuple>,
        by_name: Option<&Object<'py, PyDict>>,
    ) -> Result<Vec<Self>> {
        let refuse = |problem| {
            type_error(format!("kernel {}: {problem}. It is\n{}", name_of(code), signature(code)))
        };
        let (given, needed) =
            (by_place.len() + by_name.map_or(0, |names| names.len()), parameters(code).count());
        if given != needed {
            return refuse(format!("it takes {needed} arguments, and has got {given}"));
        }
        let mut arguments = Vec::with_capacity(needed);
        for (place, &Parameter { name, takes, holds, .. }) in parameters(code).enumerate() {
            let object = match by_name.filter(|_| place >= by_place.len()) {
                Some(names) => names.get_item(name)?,
                None => Some(by_place.get_item(place)?),
            };
            let Some(object) = object else {
                return refuse(format!("there is no argument for `{name}`"));
            };
            let is_absent =
                object.is_none() && matches!(holds, Holds::View { is_optional: true, .. });
            arguments.push(match object.cast::<Tiled>().map(Object::get) {
                _ if is_absent || !matches!(takes, Takes::Array { .. }) => Self::Other(object),
                Ok(Tiled { array, tile }) => {
                    Self::Array(Operand::read(name, array.bind(object.py()))?, Some(tile.clone()))
                }
                Err(_) => Self::Array(Operand::read(name, &object)?, None),
            });
        }
        Ok(arguments)
    }

    pub(super) fn operand(&self) -> Option<&Operand<'py>> {
        if let Self::Array(operand, _) = self { Some(operand) } else { None }
    }

    /// Why this array does not fit `parameter`, and whether its type is the cause.
    pub(super) fn misfit(&self, parameter: &Parameter) -> Option<(bool, String)> {
        let (
            Self::Array(array, tile),
            Takes::Array { name: needed, part, .. },
            Holds::View { axes, element, .. },
        ) = (self, parameter.takes, parameter.holds)
        else {
            return None;
        };
        let (name, dtype, rank) = (parameter.name, array.dtype, axes.len());
        Some(if dtype.name() != needed && Dtype::named(needed).is_some() {
            (true, format!("`{name}` is {dtype}, and must be {needed}"))
        } else if dtype.name() != needed
            && (array.rank, array.layout.shape()[RANK - 1] * dtype.size()) != (rank + 1, element)
        {
            let shape = array.shape();
            (
                true,
                format!(
                    "`{name}` is {dtype} {shape:?}, and needs {rank} axes and then one for the {element} bytes of a {needed}"
                ),
            )
        } else if dtype.name() == needed && array.rank != rank {
            (
                false,
                format!(
                    "`{name}` is {:?}, and must have the axes [{}]",
                    array.shape(),
                    axes.join(", ")
                ),
            )
        } else if tile
            .as_ref()
            .is_some_and(|tile| tile.len() != rank || !matches!(part, Part::Tile(None)))
        {
            (
                false,
                format!(
                    "`{name}` can be `Tiled` only if it is a tile of no fixed size, and then by {rank} extents"
                ),
            )
        } else {
            return None;
        })
    }

    /// It must fit `parameter`. `kernel` starts an error.
    pub(super) fn bind<'a>(
        &'a self,
        parameter: &Parameter,
        kernel: &str,
        call: &mut Call<'a, 'py>,
    ) -> Result<Bound> {
        let object = match (self, parameter.takes, parameter.holds) {
            (
                Self::Array(array, tile),
                Takes::Array { name, writes, .. },
                Holds::View { element, .. },
            ) => {
                let staged =
                    if writes { call.output(array, true) } else { call.input(array, array.dtype) }?;
                let (staged, layout) = match array.dtype.name() == name {
                    true => (staged.clone(), staged.layout),
                    false => call.as_structs(array, staged, element)?,
                };
                return Ok(Bound::Array(staged, layout, tile.clone()));
            }
            (Self::Other(_), Takes::Array { .. }, _) => return Ok(Bound::None),
            (Self::Other(object), ..) => object,
            _ => unreachable!("all instances take arrays in the same places"),
        };
        let (bound, needed) = match parameter.takes {
            Takes::Value { name, bytes } => (
                value(object, name, bytes).map(Bound::Value),
                match name {
                    "bool" | "usize" => name.to_owned(),
                    _ if Dtype::named(name).is_some() => name.to_owned(),
                    _ => format!("{bytes} bytes, such as a NumPy array's"),
                },
            ),
            Takes::Blocks => {
                let is_resident = object.extract::<&str>().is_ok_and(|word| word == "resident");
                let blocks = if is_resident {
                    Ok(Blocks::resident())
                } else {
                    object.extract().map(Blocks::exactly)
                };
                (blocks.map(Bound::Blocks), "a number of blocks, or \"resident\"".to_owned())
            }
            _ => (object.extract().map(Bound::Length), "a length".to_owned()),
        };
        bound.or_else(|error| {
            let message = format!(
                "{kernel}: `{}` is {}, and must be {needed}",
                parameter.name,
                object.repr()?
            );
            if error.is_instance_of::<PyOverflowError>(object.py()) {
                value_error(message)
            } else {
                type_error(message)
            }
        })
    }
}

/// The bytes of `object` as the type called `name`.
fn value(object: &Object<'_, PyAny>, name: &str, len: usize) -> PyResult<Vec<u8>> {
    macro_rules! bytes {
        ($type:ty $(, $convert:expr)?) => {
            bytemuck::bytes_of(&$($convert)?(object.extract::<$type>()?)).to_vec()
        };
    }
    Ok(match name {
        "bool" => bytes!(bool, u8::from),
        "usize" | "uint64" => bytes!(u64),
        "uint8" => bytes!(u8),
        "uint16" => bytes!(u16),
        "uint32" => bytes!(u32),
        "int8" => bytes!(i8),
        "int16" => bytes!(i16),
        "int32" => bytes!(i32),
        "int64" => bytes!(i64),
        "bfloat16" => bytes!(f64, bf16::from_f64),
        "float16" => bytes!(f64, f16::from_f64),
        "float32" => bytes!(f32),
        "float64" => bytes!(f64),
        "complex64" => bytes!(Complex<f32>),
        "complex128" => bytes!(Complex<f64>),
        _ => libraries(object.py())?.call_method1("plain_bytes", (object, len))?.extract()?,
    })
}
