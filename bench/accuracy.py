"""The error of each precision against f64, beside cuBLAS's. Ours runs through the command."""

import math
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy
import torch

# The result's side, and the inner size. Both libraries split the inner axis of the last.
SIZES = [(1024, 64), (1024, 1024), (1024, 8192), (1024, 65536), (64, 65536)]
PRECISIONS = ["exact", "split", "tf32", "bf16"]
# The most that the error of ``split`` may be, over that of cuBLAS's plain f32.
SPLIT_LIMIT = 2.0


def widely_scaled(decades: int, *shape: int) -> torch.Tensor:
    """Normal values, each times its own power of ten within ``decades`` of 1."""
    exponents = decades * (2 * torch.rand(shape, device="cuda") - 1)
    return torch.randn(shape, device="cuda") * 10**exponents


DATA: dict[str, Callable[..., torch.Tensor]] = {
    "normal": partial(torch.randn, device="cuda"),
    "positive": partial(torch.rand, device="cuda"),
    "1e-4 to 1e4": partial(widely_scaled, 4),
    "1e-15 to 1e15": partial(widely_scaled, 15),
}


def cublas(a: torch.Tensor, w: torch.Tensor, precision: str) -> torch.Tensor:
    """The vendor's product at ``precision``, with an f32 result."""
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    if precision == "bf16":
        return torch.mm(a.bfloat16(), w.bfloat16(), out_dtype=torch.float32)
    return a @ w


def ours(program: Path, folder: Path, precision: str) -> Path:
    """Multiplies the files in ``folder``, and returns the result's."""
    result = folder / f"{precision}.npy"
    options = ["--device", "cuda", "--precision", precision, "-o", str(result)]
    command = [str(program), "matmul", str(folder / "a.npy"), str(folder / "w.npy"), *options]
    subprocess.run(command, check=True, capture_output=True)
    return result


def report(program: Path) -> bool:
    """Prints the relative errors in norm, and says whether ``split`` is within its limit."""
    torch.manual_seed(1)
    print("relative error against f64: ours / cuBLAS, which is plain f32 beside split")
    print(f"{'data':15}{'side':>5}{'inner':>7}" + "".join(f"{name:>20}" for name in PRECISIONS))
    worst = 0.0
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        for kind, make in DATA.items():
            for side, inner in SIZES:
                a, w = make(side, inner), make(inner, side)
                numpy.save(folder / "a.npy", a.cpu().numpy())
                numpy.save(folder / "w.npy", w.cpu().numpy())
                truth = a.double() @ w.double()
                row = f"{kind:15}{side:5}{inner:7}"
                results = pool.map(partial(ours, program, folder), PRECISIONS)
                for precision, result in zip(PRECISIONS, results, strict=True):
                    both = [torch.from_numpy(numpy.load(result)).cuda(), cublas(a, w, precision)]
                    mine, theirs = (float((x - truth).norm() / truth.norm()) for x in both)
                    row += f"{mine:10.1e} / {theirs:.1e}"
                    if precision == "split":
                        worst = max(worst, mine / theirs if math.isfinite(mine) else math.inf)
                print(row, flush=True)
    print(f"split's error is at most {worst:.2f} times cuBLAS's (limit {SPLIT_LIMIT})")
    return worst <= SPLIT_LIMIT
