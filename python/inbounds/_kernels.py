"""Loads a user's kernels."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _cache, _native, _packed, _toolchain
from ._native import Kernel

# A library stays loaded, and a GPU compiles each of its kernels once.
OPENED: dict[tuple[bytes, bool], dict[str, Kernel]] = {}


class Kernels:
    """The `#[kernel]` functions of one file, as attributes. It pickles with their code."""

    def __init__(self, packed: bytes, check: bool, name: str = "the pickle") -> None:
        self.__arguments = packed, check
        if (packed, check) not in OPENED:
            library = _packed.unpack(name, packed)
            path = _cache.keep(f"loaded/{_cache.digest(library)}.lib", library)
            OPENED[packed, check] = _native.open_library(path, check, packed)
        self.__kernels = OPENED[packed, check]
        if not self.__kernels:
            raise ValueError(f"{name} has no function that is marked #[kernel]")
        vars(self).update(self.__kernels)

    def __getattr__(self, name: str) -> Kernel:
        raise AttributeError(f"there is no kernel {name}, only {', '.join(self.__kernels)}")

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self.__kernels.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernels, self.__arguments

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))


def load(path: str | os.PathLike[str], *, check: bool = False) -> Kernels:
    """The kernels of a Rust file, which is built unless it is cached, or of a built file.

    With `check` they run on the simulator, and a race, a read of unwritten shared memory or a
    divergent barrier raises `KernelFault` too. A built file is code: load only one that you trust.
    """
    path = Path(path)
    if path.suffix == ".rs":
        return Kernels(_packed.pack(_toolchain.library_of(path)), check, str(path))
    return Kernels(path.read_bytes(), check, str(path))


def find(packed: bytes, check: bool, full_name: str) -> Kernel:
    """Unpickles a kernel, or one instance of it."""
    name, _, arguments = full_name.partition("<")
    kernel: Kernel = getattr(Kernels(packed, check), name)
    return kernel[arguments[:-1]] if arguments else kernel
