"""The ways of NumPy, PyTorch and CuPy, for the native part. Neither of the last two is imported."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native

NO_SYNC = -1
LEGACY_STREAM = 1


def library_of(x: object) -> str:
    """A name that the native part knows. What is no array is NumPy's to convert."""
    for name, kind in [("torch", "Tensor"), ("cupy", "ndarray")]:
        if isinstance(x, getattr(sys.modules.get(name), kind, ())):
            return name
    return "other" if hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray) else "numpy"


def type_name(dtype: Any) -> str:
    """NumPy's name for a type of any library."""
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16" or name != str(dtype):
        return name
    return str(np.dtype(dtype).name)


def capsule_of(x: Any, **options: int) -> object:
    """A DLPack capsule, with the read-only flag if the library has that."""
    try:
        return x.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        return x.__dlpack__(**options)


def export(name: str, x: Any) -> tuple[str, object, int, object, str | None]:
    """The library, a capsule, the stream with its owner, and any reason why `x` is no output."""
    library, stream, owner, unwritable = library_of(x), 0, None, None
    try:
        if library == "numpy":
            x, unwritable = plain_numpy(name, x)
            capsule = capsule_of(x)
        elif library == "torch":
            x, unwritable = plain_torch(name, x)
            if x.is_cuda:
                stream = sys.modules["torch"].cuda.current_stream(x.device).cuda_stream
            capsule = capsule_of(x, stream=NO_SYNC) if x.is_cuda else capsule_of(x)
        elif library == "cupy":
            with x.device:
                owner = sys.modules["cupy"].cuda.get_current_stream()
                stream, capsule = owner.ptr, capsule_of(x, stream=NO_SYNC)
        elif x.__dlpack_device__()[0] == 2:
            capsule = capsule_of(x, stream=LEGACY_STREAM)
        else:
            capsule = capsule_of(x)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"`{name}` cannot be passed as an array: {error}") from error
    return library, capsule, stream, owner, unwritable


def plain_numpy(name: str, given: Any) -> tuple[Any, str | None]:
    """An array that DLPack can describe, and why it is no output if it is a copy."""
    if isinstance(given, np.ma.MaskedArray):
        raise TypeError(f"`{name}` has a mask, which would be ignored: pass its `filled()`")
    x = np.asarray(given)
    if x.dtype.names and not x.dtype.hasobject:
        x = x[..., None].view(np.uint8)
    if x.dtype.kind not in "biufc":
        what = x.dtype if isinstance(given, np.ndarray) else f"a {type(given).__name__}"
        raise TypeError(f"`{name}` is {what}, and must be an array of numbers")
    if not isinstance(given, np.ndarray):
        return x, f"is a {type(given).__name__}, which is no array"
    if not x.dtype.isnative or not x.flags.aligned or any(step % x.itemsize for step in x.strides):
        return x.astype(x.dtype.newbyteorder("=")), "is misaligned or in another byte order"
    if not x.flags.writeable:
        # Before 2.1, NumPy refuses to export it.
        is_old = np.lib.NumpyVersion(np.__version__) < "2.1.0"
        return x.copy() if is_old else x, "is read-only"
    return x, None


def plain_torch(name: str, x: Any) -> tuple[Any, str | None]:
    """The same for a tensor."""
    torch = sys.modules["torch"]
    if x.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            f"`{name}` requires a gradient, which this call would lose: detach it, use "
            "torch.no_grad(), or give inbounds.torch_operator a backward"
        )
    if x.is_meta or type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(
            f"`{name}` has no plain memory: to trace a call, use inbounds.torch_operator"
        )
    if x.is_conj() or x.is_neg():
        return x.detach().resolve_conj().resolve_neg(), "is a conjugated or negated view"
    return x.detach(), None


def numpy_type(name: str) -> str:
    """`name`, unless NumPy and CuPy lack that type."""
    if name == "bfloat16":
        raise TypeError("NumPy and CuPy have no bfloat16: use PyTorch's tensors")
    return name


def empty(model: Any, shape: Sequence[int], dtype: str) -> Any:
    """A new array of the library and on the device of `model`, or else NumPy's."""
    library = library_of(model)
    if library == "torch":
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device=model.device)
    if library == "cupy":
        with model.device:
            return sys.modules["cupy"].empty(shape, numpy_type(dtype))
    return np.empty(shape, numpy_type(dtype))


def convert(name: str, x: Any, dtype: str) -> Any:
    """`x` as another type, where it is."""
    library = library_of(x)
    if isinstance(x, _native.Array):
        return _native.asarray(x.numpy().astype(numpy_type(dtype)), device=x.device)
    if library == "torch":
        return x.to(getattr(sys.modules["torch"], dtype))
    if library == "cupy":
        with x.device:
            return x.astype(numpy_type(dtype))
    if library == "numpy":
        return np.asarray(x).astype(numpy_type(dtype))
    raise TypeError(f"`{name}` is {x.dtype}, and the call computes in {dtype}: convert it")


def to_numpy(x: Any) -> Any:
    """`x` on the host."""
    library = library_of(x)
    if library == "torch":
        return x.numpy(force=True)
    if isinstance(x, _native.Array):
        return x.numpy()
    return x.get() if library == "cupy" else np.asarray(x)


def from_numpy(model: Any, x: Any) -> Any:
    """`x` in the library and on the device of `model`, or else as it is."""
    library = library_of(model)
    if library == "torch":
        return sys.modules["torch"].from_numpy(x).to(model.device)
    if library == "cupy":
        with model.device:
            return sys.modules["cupy"].asarray(x)
    return _native.asarray(x, device=model.device) if isinstance(model, _native.Array) else x


def plain_bytes(value: Any, size: int) -> bytes:
    """The bytes of a struct that is passed by value."""
    data = memoryview(value).tobytes()
    if len(data) != size:
        raise TypeError
    return data
