"""The vendor's side of the benchmark, timed as ``src/timing.rs`` times ours."""

import statistics
from collections.abc import Callable

import torch

WARM_UPS = 3
REPEATS = 15
FILLER = 2048

DTYPES = {"f32": torch.float32, "f64": torch.float64}


def card() -> str:
    """The GPU and the peer's versions."""
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}"


def device_milliseconds(work: Callable[[], object]) -> float:
    """The median time of ``work``, queued behind a product that keeps the GPU busy."""
    zeros = torch.zeros(FILLER, FILLER, device="cuda")
    unused = torch.empty_like(zeros)
    times: list[float] = []
    for _ in range(WARM_UPS + REPEATS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.mm(zeros, zeros, out=unused)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[WARM_UPS:])


def matmul(dtype: str, size: str) -> float:
    """cuBLAS without tf32: the faster of ``addmm`` alone and ``addmm`` fused with ReLU."""
    torch.backends.cuda.matmul.allow_tf32 = False
    m, n, k = map(int, size.split("x"))
    a, w, bias, out = (
        torch.rand(shape, dtype=DTYPES[dtype], device="cuda") * 2 - 1
        for shape in [(m, k), (k, n), (n,), (m, n)]
    )
    return min(
        device_milliseconds(lambda: torch.addmm(bias, a, w, out=out)),
        device_milliseconds(lambda: torch._addmm_activation(bias, a, w, out=out)),
    )


def milliseconds(case: str) -> float:
    """The peer's time for a case of ``targets.tsv``."""
    operation, *arguments = case.split("-")
    return {"matmul": matmul}[operation](*arguments)
