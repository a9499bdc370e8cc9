"""GPU arrays are used in order with their library's stream, and nothing waits."""

import numpy as np
import pytest
from support import needs_gpu

import inbounds as ib

pytestmark = needs_gpu
# About 0.3 s of PyTorch's `_sleep`.
CYCLES = 500_000_000


def test_a_call_follows_the_current_stream_of_pytorch_without_a_wait(kernels):
    torch = pytest.importorskip("torch")
    x, own = torch.zeros(8, 8, device="cuda"), ib.zeros((8, 8))

    def work():
        y = ib.matmul(x.add_(1), x)
        kernels.axpy(1, y, own)
        return y

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        work()
        torch.cuda.synchronize()
        torch.cuda._sleep(CYCLES)
        y = work()
        assert not stream.query()
    assert (np.asarray(own) == 8 + 32).all() and (y == 32).all()


def test_a_call_follows_the_current_stream_of_cupy_even_if_that_is_then_deleted(kernels):
    cupy = pytest.importorskip("cupy")
    for turn in range(80):
        with cupy.cuda.Stream(non_blocking=True):
            kernels.dawdle(10**5, cupy.zeros(1, "uint32"))
            assert (ib.scale(cupy.full(5, turn, "float32"), 2).get() == 2 * turn).all()
    with cupy.cuda.Stream.ptds:
        assert ib.scale(cupy.ones(1), 3).get() == 3
    ib.sync()


def test_another_library_gives_inputs_and_no_outputs(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    x = pytest.importorskip("jax.numpy").arange(4.0)
    assert np.asarray(ib.scale(x, 2)).tolist() == [0, 2, 4, 6]
    with pytest.raises(ValueError, match="read-only"):
        ib.scale(x, 2, out=x)
