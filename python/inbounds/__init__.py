"""Fast GPU operations, and your own kernels in safe Rust, on NumPy, PyTorch and CuPy arrays.

A GPU array is used in place, in its library's current stream. A host array is uploaded, and the
result downloaded. A result is of the library that the arguments are of.
"""

import os

from . import _native
from ._beamform import Beamformer, Map, Peak
from ._kernels import Kernels, load
from ._native import (
    Array,
    Kernel,
    KernelFault,
    Tiled,
    asarray,
    cond,
    copy,
    device,
    fft,
    inv,
    lu,
    lu_solve,
    matmul,
    mlp,
    release_memory,
    scale,
    set_device,
    slogdet,
    solve,
    sync,
    zeros,
)
from ._operator import torch_operator
from ._radar import Capture, Chirp, Radar, read_capture
from ._toolchain import BuildError
from ._train import Trained, train

__version__ = _native.VERSION

__all__ = [
    "Array",
    "Beamformer",
    "BuildError",
    "Capture",
    "Chirp",
    "Kernel",
    "KernelFault",
    "Kernels",
    "Map",
    "Peak",
    "Radar",
    "Tiled",
    "Trained",
    "asarray",
    "cond",
    "copy",
    "device",
    "fft",
    "inv",
    "load",
    "lu",
    "lu_solve",
    "matmul",
    "mlp",
    "read_capture",
    "release_memory",
    "scale",
    "set_device",
    "slogdet",
    "solve",
    "sync",
    "torch_operator",
    "train",
    "zeros",
]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forked)
