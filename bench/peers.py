"""The vendor's side of the benchmark, timed as ``src/timing.rs`` times ours."""

import math
import statistics
import time
from collections.abc import Callable
from functools import cache, partial

import torch

WARM_UPS = 3
REPEATS = 15
FILLER = 2048

GIB = 1 << 30

# The batch for each n up to the key, as in ``src/lu.rs``.
LU_BATCHES = {4: 10**6, 10: 200_000, 16: 100_000, 40: 50_000, 64: 10_000, 128: 4000, 256: 1000}

DTYPES = {
    "u8": torch.uint8,
    "i16": torch.int16,
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
    "c128": torch.complex128,
}


def card() -> str:
    """The GPU and the peer's versions."""
    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}"


@cache
def filler_operands() -> tuple[torch.Tensor, torch.Tensor]:
    """The input and the output of the filler."""
    zeros = torch.zeros(FILLER, FILLER, device="cuda")
    return zeros, torch.empty_like(zeros)


def filler() -> None:
    """Queues a plain f32 product, whatever the precision of the work that follows."""
    zeros, unused = filler_operands()
    settings = torch.backends.cuda.matmul
    allow_tf32, settings.allow_tf32 = settings.allow_tf32, False
    torch.mm(zeros, zeros, out=unused)
    settings.allow_tf32 = allow_tf32


def device_milliseconds(
    work: Callable[[], object], restore: Callable[[], object] = lambda: None
) -> float:
    """The median time of ``work``, behind ``restore`` and a product that keeps the GPU busy."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    for _ in range(WARM_UPS + REPEATS):
        restore()
        filler()
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[WARM_UPS:])


def host_seconds(work: Callable[[], object]) -> float:
    """The median time until ``work`` is done, by the host's clock."""
    times = []
    for _ in range(WARM_UPS + REPEATS):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UPS:])


@cache
def capture_stream() -> torch.cuda.Stream:
    """The stream for every capture, since the default one cannot be captured."""
    return torch.cuda.Stream()


def replayed_milliseconds(work: Callable[[], object]) -> float:
    """The time of ``work`` as a CUDA graph."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    # `torch.cuda.graph` would empty the allocator's cache, which takes longer than the timing.
    with torch.cuda.stream(capture_stream()):
        # This gives the stream its cuBLAS workspace, outside the graph's memory.
        work()
        torch.cuda.synchronize()
        graph.capture_begin()
        work()
        graph.capture_end()
    return device_milliseconds(graph.replay)


def fastest_milliseconds(*ways: Callable[[], object]) -> float:
    """The least time of any of ``ways``, as it runs or replayed as a graph."""
    return min(min(device_milliseconds(way), replayed_milliseconds(way)) for way in ways)


def uniform(dtype: torch.dtype, *shape: int, transposed: bool = False) -> torch.Tensor:
    """Values whose parts are in [-1, 1]. ``transposed`` stores each matrix column by column."""
    if transposed:
        return uniform(dtype, *shape[:-2], shape[-1], shape[-2]).mT
    # Drawn in f64 and rounded, as ours are. Drawn in 16 bits they would end in zeros, which take
    # less power to multiply, and the clock would rise.
    parts = (*shape, 2) if dtype.is_complex else shape
    values = torch.empty(parts, dtype=torch.float64, device="cuda").uniform_(-1, 1)
    return (torch.view_as_complex(values) if dtype.is_complex else values).to(dtype)


def product_operands(dtype: str, size: str, *suffixes: str) -> list[torch.Tensor]:
    """A, W and the output. It also sets the precision: ``split`` meets plain f32."""
    torch.backends.cuda.matmul.allow_tf32 = dtype in ("tf32", "rounded")
    element = DTYPES.get(dtype, torch.float32)
    *batch, m, n, k = map(int, size.split("x"))
    return [
        uniform(element, *batch, m, k, transposed="at" in suffixes),
        uniform(element, *batch, k, n, transposed="wt" in suffixes),
        torch.empty(*batch, m, n, dtype=element, device="cuda"),
    ]


def matmul(*arguments: str) -> float:
    """The fastest of ``mm``, ``addmm``, and for real types that fused with ReLU."""
    a, w, out = product_operands(*arguments)
    bias = uniform(w.dtype, w.shape[1])
    ways = [lambda: torch.mm(a, w, out=out), lambda: torch.addmm(bias, a, w, out=out)]
    if not a.is_complex():
        ways.append(lambda: torch._addmm_activation(bias, a, w, out=out))
    return fastest_milliseconds(*ways)


def bmm(*arguments: str) -> float:
    """A batch of plain products."""
    a, w, out = product_operands(*arguments)
    return fastest_milliseconds(lambda: torch.bmm(a, w, out=out))


def random_bytes(count: int) -> torch.Tensor:
    """``count`` random bytes on the GPU."""
    return torch.randint(256, (count,), dtype=torch.uint8, device="cuda")


def memcpy(count: int) -> float:
    """The driver's copy of ``count`` bytes within the device."""
    source, target = random_bytes(count), random_bytes(count)
    return device_milliseconds(lambda: target.copy_(source))


def read_permute(*arguments: str) -> tuple[torch.dtype, list[int], list[int]]:
    """The type, shape and order in the words of a permute's name."""
    dtype, shape, order = ("f32", *arguments)[-3:]
    return DTYPES[dtype], [int(size) for size in shape.split("x")], [int(axis) for axis in order]


def permute(*arguments: str) -> float:
    """A plain copy of as many bytes."""
    dtype, shape, _ = read_permute(*arguments)
    return memcpy(math.prod(shape) * dtype.itemsize)


def scale(alignment: str) -> float:
    """A plain copy of the bytes that are scaled."""
    return memcpy(16384 * {"aligned": 16000, "unaligned": 16001}[alignment] * 4)


def torch_permute(case: str) -> tuple[float, float]:
    """PyTorch's own times for a permute, eager and compiled for its shape."""
    dtype, shape, order = read_permute(*case.split("-")[1:])
    source = random_bytes(math.prod(shape) * dtype.itemsize).view(dtype).view(shape)
    target = source.permute(order).contiguous()

    def work(source: torch.Tensor, target: torch.Tensor) -> None:
        target.copy_(source.permute(order))

    torch.compiler.reset()
    compiled = torch.compile(work, dynamic=False)
    return (
        device_milliseconds(lambda: work(source, target)),
        device_milliseconds(lambda: compiled(source, target)),
    )


def transfer_rates(pinned: bool) -> tuple[float, float]:
    """The bytes per second of an upload and of a download of 1 GiB."""
    on_device = random_bytes(GIB)
    on_host = on_device.cpu().pin_memory() if pinned else on_device.cpu()
    up = host_seconds(lambda: on_device.copy_(on_host))
    down = host_seconds(lambda: on_host.copy_(on_device))
    return GIB / up, GIB / down


def round_trips() -> float:
    """The milliseconds to upload 64 pinned buffers of 16 MiB and download each, on two streams."""
    on_device = random_bytes(GIB).chunk(64)
    on_host = [buffer.cpu().pin_memory() for buffer in on_device]
    uploading, downloading = torch.cuda.Stream(), torch.cuda.Stream()

    def work() -> None:
        for host, device in zip(on_host, on_device, strict=True):
            with torch.cuda.stream(uploading):
                device.copy_(host, non_blocking=True)
            downloading.wait_stream(uploading)
            with torch.cuda.stream(downloading):
                host.copy_(device, non_blocking=True)

    return host_seconds(work) * 1e3


def iaa(size: str, layout: str = "uniform") -> float:
    """Four iterations in complex64 over all bins at once, by the faster way to invert."""
    torch.backends.cuda.matmul.allow_tf32 = False
    m, k, bins = map(int, size.split("x"))
    element = torch.arange(m, dtype=torch.float64, device="cuda")
    x = 0.5 * element + {"uniform": 0.0, "irregular": 0.15}[layout] * torch.sin(element**2)
    angles = torch.deg2rad(-80 + 160 / k * torch.arange(k, dtype=torch.float64, device="cuda"))
    a = torch.exp(2j * math.pi * torch.outer(x, torch.sin(angles))).to(torch.complex64)
    conjugate = a.conj().resolve_conj()
    # Each direction's outer product as real numbers, so that both GEMMs with it are real.
    outer = torch.view_as_real(a.T[:, :, None] * conjugate.T[:, None, :]).reshape(k, -1)
    y = torch.view_as_complex(torch.rand(bins, m, 2, device="cuda") * 2 - 1)

    def by_lu(r: torch.Tensor) -> torch.Tensor:
        return torch.linalg.inv_ex(r).inverse

    def by_cholesky(r: torch.Tensor) -> torch.Tensor:
        identity = torch.eye(m, dtype=r.dtype, device="cuda")
        white = torch.linalg.solve_triangular(torch.linalg.cholesky_ex(r).L, identity, upper=False)
        return white.mH @ white

    def work(invert: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
        power = (y @ conjugate / m).abs().square()
        for _ in range(4):
            r = torch.view_as_complex((power @ outer).view(bins, m, m, 2))
            r.diagonal(dim1=1, dim2=2).add_(1e-6 * power.sum(1, keepdim=True))
            inverse = invert(r)
            numerators = (inverse @ y[:, :, None])[:, :, 0] @ conjugate
            denominators = torch.view_as_real(inverse).reshape(bins, -1) @ outer.T
            power = (numerators.abs() / denominators).square()
        return power

    # PyTorch's own choice of LU cannot be captured, and the one that can is slower than Cholesky.
    return min(
        fastest_milliseconds(partial(work, by_cholesky)), device_milliseconds(partial(work, by_lu))
    )


def linalg(operation: str, dtype: str, size: str) -> float:
    """PyTorch's calls that do not wait for their info."""
    n, batch = map(int, size.split("x"))
    a, b = (uniform(DTYPES[dtype], batch, n, columns) for columns in (n, 1))
    calls: dict[str, Callable[[], object]] = {
        "lu": lambda: torch.linalg.lu_factor_ex(a),
        "solve": lambda: torch.linalg.solve_ex(a, b),
        "inverse": lambda: torch.linalg.inv_ex(a),
    }
    return device_milliseconds(calls[operation])


def lu(dtype: str, size: str) -> float:
    """``getrfBatched`` on column-major matrices, with its pointers built beforehand."""
    import cupy
    from cupy_backends.cuda.libs import cublas

    if "x" in size:
        return linalg("lu", dtype, size)
    n = int(size)
    batch = next(batch for largest, batch in LU_BATCHES.items() if n <= largest)
    original = torch.rand(batch, n, n, dtype=DTYPES[dtype], device="cuda") * 2 - 1
    a = torch.empty_like(original)
    pointers = a.data_ptr() + torch.arange(batch, device="cuda") * (n * n * a.element_size())
    pivots, info = (torch.empty(batch * k, dtype=torch.int32, device="cuda") for k in (n, 1))
    getrf = {"f32": cublas.sgetrfBatched, "f64": cublas.dgetrfBatched}[dtype]
    handle = cupy.cuda.device.get_cublas_handle()
    return device_milliseconds(
        lambda: getrf(handle, n, pointers.data_ptr(), n, pivots.data_ptr(), info.data_ptr(), batch),
        restore=lambda: a.copy_(original),
    )


def milliseconds(case: str) -> float:
    """The peer's time for a case of ``targets.tsv``."""
    operation, *arguments = case.split("-")
    operations: dict[str, Callable[..., float]] = {
        "matmul": matmul,
        "bmm": bmm,
        "copy": lambda _size: memcpy(GIB),
        "permute": permute,
        "scale": scale,
        "iaa": iaa,
        "lu": lu,
        "solve": lambda *sizes: linalg("solve", *sizes),
        "inverse": lambda *sizes: linalg("inverse", *sizes),
    }
    if operation == "python":
        import python_cases

        return python_cases.measure(case)[2]
    if operation in ("fft", "radar"):
        import signal_peers

        return (
            signal_peers.fft(*arguments) if operation == "fft" else signal_peers.radar(*arguments)
        )
    if operation == "train":
        import train_peers

        return train_peers.autograd(case)
    if operation not in operations:
        import gallery_peers

        return gallery_peers.CASES[case]()
    return operations[operation](*arguments)
