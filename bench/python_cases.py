"""The group ``python``: both sides of each case, on PyTorch's tensors."""

import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl

import inbounds
from peers import WARM_UPS, device_milliseconds, fastest_milliseconds, uniform

# Few enough that the driver's queue never fills.
BATCH = 200
TURNS = 101
KERNELS = Path(__file__).with_name("examples") / "python/copy_3d.built"


def call_milliseconds(*works: Callable[[], object]) -> list[float]:
    """The host's median time for one call of each. They take turns, as the host's speed drifts."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(WARM_UPS + TURNS):
        for work, own in zip(works, times, strict=True):
            start = time.perf_counter()
            for _ in range(BATCH):
                work()
            own.append((time.perf_counter() - start) / BATCH * 1e3)
            torch.cuda.synchronize()
    return [statistics.median(own[WARM_UPS:]) for own in times]


# Triton evaluates annotations as a part of the kernel.
@triton.jit  # type: ignore[misc, untyped-decorator, unused-ignore]
def triton_copy(source, target, count, block: tl.constexpr) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    """The least that a copy can take: no shapes, and no strides."""
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + at, tl.load(source + at, at < count), at < count)


@functools.cache
def measure(case: str) -> tuple[float, float, float]:
    """Our milliseconds, our relative error, which must be small, and the peer's milliseconds."""
    torch.backends.cuda.matmul.allow_tf32 = False
    side = 4096 if case == "python-split-4096" else 64
    a, w, out, theirs = (uniform(torch.float32, side, side) for _ in range(4))
    expected = a.double() @ w.double()
    if case == "python-split-4096":
        taken = device_milliseconds(lambda: inbounds.matmul(a, w, out=out, precision="split"))
        peer = fastest_milliseconds(lambda: torch.mm(a, w, out=theirs))
    elif case == "python-call-matmul":
        taken, peer = call_milliseconds(
            lambda: inbounds.matmul(a, w, out=out), lambda: torch.mm(a, w, out=theirs)
        )
    else:
        kernel, source, target, expected = inbounds.load(KERNELS).copy, a[None], out[None], a
        launch = triton_copy[(4,)]
        taken, peer = call_milliseconds(
            lambda: kernel(source, target), lambda: launch(a, theirs, 64 * 64, 1024)
        )
    error = float((out - expected).norm() / expected.norm())
    if not error < 1e-5:
        raise ArithmeticError(f"{case}: wrong result, with an error of {error}")
    return taken, error, peer
