"""The group ``python``: both sides of each case, on PyTorch's tensors."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl

import inbounds
from peers import REPEATS, WARM_UPS, device_milliseconds, fastest_milliseconds, uniform

# Few enough that the driver's queue never fills.
BATCH = 200
KERNELS = Path(__file__).with_name("examples") / "python/copy_3d.built"


def call_milliseconds(work: Callable[[], object]) -> float:
    """The host's median time for one call."""
    times = []
    for _ in range(WARM_UPS + REPEATS):
        start = time.perf_counter()
        for _ in range(BATCH):
            work()
        times.append((time.perf_counter() - start) / BATCH * 1e3)
        torch.cuda.synchronize()
    return statistics.median(times[WARM_UPS:])


# Triton evaluates annotations as a part of the kernel.
@triton.jit  # type: ignore[misc, untyped-decorator, unused-ignore]
def triton_copy(source, target, count, block: tl.constexpr) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    """The least that a copy can take: no shapes, and no strides."""
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + at, tl.load(source + at, at < count), at < count)


def operands(side: int) -> list[torch.Tensor]:
    """Three square matrices."""
    torch.backends.cuda.matmul.allow_tf32 = False
    return [uniform(torch.float32, side, side) for _ in range(3)]


def ours(case: str) -> tuple[float, float]:
    """Our milliseconds, and the relative error, which must be small."""
    a, w, out = operands(4096 if case == "python-split-4096" else 64)
    expected = a.double() @ w.double()
    if case == "python-split-4096":
        taken = device_milliseconds(lambda: inbounds.matmul(a, w, out=out, precision="split"))
    elif case == "python-call-matmul":
        taken = call_milliseconds(lambda: inbounds.matmul(a, w, out=out))
    else:
        kernel, source, target, expected = inbounds.load(KERNELS).copy, a[None], out[None], a
        taken = call_milliseconds(lambda: kernel(source, target))
    error = float((out - expected).norm() / expected.norm())
    if not error < 1e-5:
        raise ArithmeticError(f"{case}: wrong result, with an error of {error}")
    return taken, error


def peer(*name: str) -> float:
    """The peer's milliseconds."""
    a, w, out = operands(4096 if name == ("split", "4096") else 64)
    if name == ("call", "kernel"):
        launch = triton_copy[(4,)]
        return call_milliseconds(lambda: launch(a, out, 64 * 64, 1024))
    measure = call_milliseconds if name == ("call", "matmul") else fastest_milliseconds
    return measure(lambda: torch.mm(a, w, out=out))
