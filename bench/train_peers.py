"""The peers of training: steps of plain gradient descent in PyTorch, replayed as a graph."""

from collections.abc import Callable
from itertools import pairwise

import torch

from peers import replayed_milliseconds, uniform

# Those in one graph, so that its launch is shared as ours is.
STEPS = 16
RATE = 0.0075


def problem(case: str) -> tuple[torch.Tensor, torch.Tensor, list[torch.nn.Linear]]:
    """The samples, their labels and the layers."""
    torch.backends.cuda.matmul.allow_tf32 = False
    samples, *widths = map(int, case.removeprefix("train-").replace("x", "-").split("-"))
    labels = torch.randint(max(widths[-1], 2), (samples,), device="cuda")
    layers = [torch.nn.Linear(*pair, device="cuda") for pair in pairwise(widths)]
    return uniform(torch.float32, samples, widths[0]), labels, layers


def each(step: Callable[[], None]) -> float:
    """The time of one."""

    def several() -> None:
        for _ in range(STEPS):
            step()

    return replayed_milliseconds(several) / STEPS


def autograd(case: str) -> float:
    """As a user writes it, with the fused optimizer."""
    x, labels, layers = problem(case)
    parameters = [parameter for layer in layers for parameter in layer.parameters()]
    optimizer, targets = torch.optim.SGD(parameters, RATE, fused=True), labels.float()[:, None]
    functions = torch.nn.functional

    def step() -> None:
        values = x
        for layer in layers[:-1]:
            values = layer(values).relu_()
        sums = layers[-1](values)
        if sums.shape[1] == 1:
            loss = functions.binary_cross_entropy_with_logits(sums, targets)
        else:
            loss = functions.cross_entropy(sums, labels)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()

    return each(step)


def by_hand(case: str) -> float:
    """With the way back written out, the ReLU and the update in the products, and no loss."""
    x, labels, layers = problem(case)
    outputs, rate = layers[-1].out_features, RATE / len(x)
    targets = (
        torch.nn.functional.one_hot(labels, outputs) if outputs > 1 else labels[:, None]
    ).float()
    pairs = [(layer.weight.detach(), layer.bias.detach()) for layer in layers]
    ones = torch.ones(len(x), device="cuda")

    def step() -> None:
        inputs = [x]
        for weights, bias in pairs[:-1]:
            inputs.append(torch._addmm_activation(bias, inputs[-1], weights.T))
        sums = torch.addmm(pairs[-1][1], inputs[-1], pairs[-1][0].T)
        deltas = (sums.softmax(1) if outputs > 1 else sums.sigmoid_()).sub_(targets)
        for (weights, bias), values in zip(pairs[::-1], inputs[::-1], strict=True):
            own = deltas
            if values is not x:
                deltas = torch.ops.aten.threshold_backward(own @ weights, values, 0)
            weights.addmm_(own.T, values, alpha=-rate)
            bias.addmv_(own.T, ones, alpha=-rate)

    return each(step)
