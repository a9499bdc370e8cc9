"""A kernel of your own that copies a 3D tensor, as a PyTorch operator with a gradient."""

import sys
from pathlib import Path

import torch

import inbounds as ib

kernels = ib.load(sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".rs"))


@ib.torch_operator("example::copy", backward=lambda gradient, x: gradient)
def copy(x: torch.Tensor) -> torch.Tensor:
    out = x.new_empty(x.shape)
    kernels.copy(x, out)
    return out


x = torch.rand(20, 30, 40, device="cpu" if ib.device() == "sim" else "cuda", requires_grad=True)
y = copy(x.permute(2, 0, 1)[::3])
y.sum().backward()

assert torch.equal(y, x.permute(2, 0, 1)[::3]) and x.grad.sum() == y.numel()
print(f"{tuple(y.shape)} on {y.device}: right")
