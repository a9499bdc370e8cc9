"""The peers of the FFT and of the radar's chain."""

import math

import torch

from peers import device_milliseconds, memcpy, replayed_milliseconds, uniform

FFT_BYTES = 1 << 29


def fft_input(dtype: str, size: str, *_: str) -> tuple[torch.dtype, list[int]]:
    """The type and the shape of a case, whose axis is 1."""
    kind, shape = (
        {"c64": torch.complex64, "c128": torch.complex128}[dtype],
        [*map(int, size.split("x"))],
    )
    return kind, shape if len(shape) == 3 else [
        max(FFT_BYTES // kind.itemsize // shape[0], 1),
        *shape,
    ]


def fft(*arguments: str) -> float:
    """The driver's copy of as many bytes."""
    kind, shape = fft_input(*arguments)
    return memcpy(kind.itemsize * math.prod(shape))


def cufft(case: str) -> float:
    """cuFFT's time, through PyTorch."""
    kind, shape = fft_input(*case.split("-")[1:])
    x = uniform(kind, math.prod(shape[:-1]), shape[-1]).view(shape)
    return device_milliseconds(lambda: torch.fft.fft(x, dim=1))


def radar(size: str) -> float:
    """The chain in PyTorch, up to a mask of the detections, replayed as a graph."""
    frames, loops, transmitters, receivers, samples = map(int, size.split("x"))
    shape = (frames, loops, transmitters * receivers, samples, 2)
    numbers = torch.randint(-1000, 1000, shape, dtype=torch.int16, device="cuda")
    rows, bins = (torch.hann_window(n, periodic=False, device="cuda") for n in (loops, samples))
    # One product applies both windows, and shifts zero speed to the middle row.
    signs = 1 - 2 * (torch.arange(loops, device="cuda") % 2)
    window = (rows * signs / rows.sum())[:, None, None, None] * (bins / bins.sum())[:, None]
    pool, pad = torch.nn.functional, 10

    def box(padded: torch.Tensor, reach: int) -> torch.Tensor:
        part = padded[..., pad - reach : pad + loops + reach, :]
        part = pool.avg_pool2d(part, (2 * reach + 1, 1), 1, divisor_override=1)
        return pool.avg_pool2d(part, (1, 2 * reach + 1), 1, (0, reach), divisor_override=1)

    ones = torch.ones(1, loops + 2 * pad, samples, device="cuda")
    factor = 10**1.2 / (box(ones, pad) - box(ones, 2))

    def chain() -> torch.Tensor:
        x = numbers.float()
        x = torch.view_as_complex((x - x.mean(3, keepdim=True)) * window)
        cube = torch.view_as_real(torch.fft.fft2(x, dim=(1, 3)))
        power = cube.square().sum(2).sum(-1)
        padded = torch.cat([power[:, -pad:], power, power[:, :pad]], 1)
        highest = pool.max_pool2d(padded[:, pad - 1 : pad + loops + 1], 3, 1, (0, 1))
        return (power == highest) & (power > (box(padded, pad) - box(padded, 2)) * factor)

    return replayed_milliseconds(chain)
