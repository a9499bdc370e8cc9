"""Training a multilayer perceptron."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._libraries import from_numpy, to_numpy


class Trained(NamedTuple):
    """The result of `train`. Calling it on samples gives their probabilities or fitted values."""

    layers: list[tuple[Any, Any]]
    """Each layer's weights `[inputs, outputs]` and bias, as `mlp` takes them."""
    activation: str
    last: str
    """What follows the last layer."""
    losses: Any
    """The loss before each step, as a NumPy array."""
    loss: float
    """That of all samples, at the end."""
    accuracy: float | None
    """The share of the samples that it gets right. The squared loss has none."""

    def __call__(self, x: Any) -> Any:
        names: dict[str, Any] = {"activation": self.activation, "last": self.last}
        return _native.mlp(x, self.layers, **names)


def train(
    x: Any,
    y: Any,
    layers: Sequence[int] | None = None,
    *,
    start: Trained | Sequence[tuple[Any, Any]] | None = None,
    rate: float | None = None,
    steps: int = 1000,
    batch: int | None = None,
    optimizer: str = "sgd",
    loss: str = "cross-entropy",
    activation: str = "relu",
    seed: int = 0,
    standardize: bool = False,
    precision: str = "exact",
    dtype: Any = None,
) -> Trained:
    """Trains a network on `x` as `[samples, features]`, and waits for it.

    `layers` are the units of each, with the outputs last. `start` gives their first weights and
    biases, as `mlp` takes them or as an earlier result, and `layers` can then be left out.

    For "cross-entropy", `y` is class numbers from 0, or one-hot. One output is a sigmoid, and more
    are a softmax. For "squared", `y` has a real value for each output.

    `optimizer` is "sgd" or "adam", whose default rates are 0.1 and 0.001. A step takes `batch`
    shuffled samples, or else all. With `standardize` it trains on features with a mean of 0 and a
    deviation of 1, and the result takes raw data all the same. One `seed` gives the same bits every
    time. A loss that stops being finite raises ValueError.
    """
    start = start.layers if isinstance(start, Trained) else start
    given = None if start is None else [_packed(*layer) for layer in start]
    if layers is None:
        if given is None:
            raise TypeError("train: give `layers`, or `start`")
        layers = [shape[1] for shape, _, _ in given]
    for name, count in [("steps", steps), ("seed", seed), ("batch", batch or 0)]:
        if isinstance(count, int) and count < 0:
            raise ValueError(f"train: `{name}` is {count}, and cannot be negative")
    if any(width < 0 for width in layers):
        raise ValueError(f"train: `layers` is {layers}, and each needs a unit")
    settings = {
        "layers": list(layers),
        "start": given,
        "rate": rate,
        "steps": steps,
        "batch": batch,
        "optimizer": optimizer,
        "loss": loss,
        "activation": activation,
        "seed": seed,
        "standardize": standardize,
        "precision": precision,
    }
    kind, parameters, losses, final, accuracy = _native.train(x, y, settings, dtype)

    def array(data: bytes, *shape: int) -> Any:
        return from_numpy(x, np.frombuffer(data, kind).reshape(shape).copy())

    pairs = zip(parameters, layers, strict=True)
    trained = [(array(weights, -1, width), array(bias, width)) for (weights, bias), width in pairs]
    last = "none" if loss == "squared" else "sigmoid" if layers[-1] == 1 else "softmax"
    return Trained(trained, activation, last, np.frombuffer(losses).copy(), final, accuracy)


def _packed(weights: Any, bias: Any) -> tuple[list[int], bytes, bytes]:
    weights = to_numpy(weights).astype(np.float64, casting="same_kind")
    if weights.ndim != 2:
        raise ValueError(f"train: weights in `start` are {list(weights.shape)}, not a matrix")
    bias = np.zeros(weights.shape[1]) if bias is None else to_numpy(bias)
    return list(weights.shape), weights.tobytes(), bias.astype(float, casting="same_kind").tobytes()
