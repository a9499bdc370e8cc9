import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import inbounds as ib

HERE = Path(__file__).parent
LIBRARIES = ["numpy", "inbounds", "torch-cpu", "torch", "cupy"]
HAS_GPU = ib.device() != "sim"

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
needs_rust = pytest.mark.skipif(not shutil.which("cargo"), reason="there is no Rust")


def source_or_built(source):
    """The bundle has a built file beside each source."""
    built = source.with_suffix(".built")
    return built if built.exists() else source


KERNELS = source_or_built(HERE / "kernels.rs")


class Library:
    """Moves NumPy's arrays to one library and back."""

    def __init__(self, name):
        if name in ("torch", "cupy") and not HAS_GPU:
            pytest.skip("there is no GPU")
        self.name, self.module = name, pytest.importorskip(name.removesuffix("-cpu"))
        self.kind = type(self(np.zeros(1)))

    def __call__(self, x):
        x = np.array(x)
        if self.name.startswith("torch"):
            return self.module.tensor(x, device="cuda" if self.name == "torch" else "cpu")
        return self.module.asarray(x)

    def host(self, x):
        assert type(x) is self.kind
        if self.name.startswith("torch"):
            return x.cpu().numpy()
        return x.get() if self.name == "cupy" else np.asarray(x)

    def check_alive(self):
        """Both this library and inbounds still work, and no fault is pending."""
        ib.sync()
        x = self([1.0, 2.0])
        assert self.host(ib.scale(x if self.name == "inbounds" else x + 0, 2)).tolist() == [2, 4]


def random(*shape, dtype="float32", seed=0):
    rng = np.random.default_rng([seed, *shape])
    x = rng.uniform(-1, 1, shape)
    return (x + 1j * rng.uniform(-1, 1, shape) if "complex" in dtype else x).astype(dtype)


def assert_close(found, expected, tolerance=1e-5):
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def python(*arguments, cwd=None, **environment):
    """Runs another Python to its end."""
    command, environment = [sys.executable, "-B", *map(str, arguments)], os.environ | environment
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300
    )
