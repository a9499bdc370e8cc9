"""The peers of the gallery's kernels."""

from collections.abc import Callable
from functools import partial

import cupy
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from peers import device_milliseconds, fastest_milliseconds, uniform

# The gallery's n-body kernel in CUDA C, with no checks.
PULL = """
extern "C" __global__ void __launch_bounds__(256)
pull(const float4* __restrict__ bodies, int len, float softening, float3* __restrict__ out) {
    __shared__ float4 tile[256];
    int index = blockIdx.x * 256 + threadIdx.x;
    float4 own = bodies[index];
    float3 sum = {0, 0, 0};
    for (int first = 0; first < len; first += 256) {
        __syncthreads();
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        #pragma unroll UNROLL
        for (int i = 0; i < 256; i++) {
            float4 other = tile[i];
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float inverse = rsqrtf(softening * softening + x * x + y * y + z * z);
            float strength = other.w * inverse * inverse * inverse;
            sum = {sum.x + x * strength, sum.y + y * strength, sum.z + z * strength};
        }
    }
    out[index] = sum;
}
"""


def vector_sum() -> float:
    """``torch.sum``."""
    x = torch.rand(1 << 28, device="cuda")
    return fastest_milliseconds(x.sum)


def scan() -> float:
    """``torch.cumsum``."""
    x = torch.rand(1 << 28, device="cuda")
    out = torch.empty_like(x)
    return fastest_milliseconds(lambda: torch.cumsum(x, 0, out=out))


def sort() -> float:
    """CuPy's sort in place, which is Thrust's. The keys are put back outside the time."""
    original = cupy.random.randint(0, 1 << 32, 1 << 26, dtype=cupy.int64).astype(cupy.uint32)
    keys = original.copy()
    return device_milliseconds(keys.sort, restore=lambda: cupy.copyto(keys, original))


def normalise() -> float:
    """The faster of ``layer_norm`` and that compiled for its shape."""
    x, weight, bias = (uniform(torch.bfloat16, *shape) for shape in [(32768, 4096), *[(4096,)] * 2])
    ways = [layer_norm, torch.compile(layer_norm, dynamic=False)]
    return fastest_milliseconds(*(partial(way, x, (4096,), weight, bias) for way in ways))


def n_body() -> float:
    """The twin with fast maths, at the best of several unrollings."""
    count = 65536
    bodies = cupy.random.rand(count, 4, dtype=cupy.float32)
    arguments = (bodies, cupy.int32(count), cupy.float32(0.01), cupy.empty((count, 3), "float32"))
    kernels = (
        cupy.RawKernel(PULL.replace("UNROLL", str(turns)), "pull", options=("--use_fast_math",))
        for turns in (4, 8, 16, 32, 64, 256)
    )
    return min(
        device_milliseconds(partial(kernel, (count // 256,), (256,), arguments))
        for kernel in kernels
    )


def attention(backend: SDPBackend, is_causal: bool) -> float:
    """``scaled_dot_product_attention`` by one back end."""
    q, k, v = (uniform(torch.bfloat16, 4, 16, 4096, 128) for _ in range(3))
    with sdpa_kernel(backend):
        return fastest_milliseconds(
            lambda: scaled_dot_product_attention(q, k, v, is_causal=is_causal)
        )


CASES: dict[str, Callable[[], float]] = {
    "sum-f32": vector_sum,
    "scan-f32": scan,
    "sort-u32": sort,
    "layer-norm-bf16": normalise,
    "n-body-f32": n_body,
    "attention-bf16": partial(attention, SDPBackend.FLASH_ATTENTION, False),
    "attention-bf16-causal": partial(attention, SDPBackend.FLASH_ATTENTION, True),
    "attention-bf16-cudnn": partial(attention, SDPBackend.CUDNN_ATTENTION, False),
}
