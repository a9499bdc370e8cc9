"""Training, beside gradient descent in NumPy."""

import numpy as np
import pytest

import inbounds as ib

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(30, 4))
Y = (X[:, 0] + X[:, 1] > 0).astype(np.int64)


def test_steps_are_numpys(xp):
    w, b = RANDOM.normal(size=(4, 1)), np.zeros(1)
    model = ib.train(xp(X), xp(Y), start=[(w, None)], rate=0.5, steps=20)
    for _ in range(20):
        errors = (1 / (1 + np.exp(-(X @ w + b))) - Y[:, None]) / len(X)
        w, b = w - 0.5 * X.T @ errors, b - 0.5 * errors.sum(0)
    np.testing.assert_allclose(xp.host(model.layers[0][0]), w, rtol=1e-10)
    np.testing.assert_allclose(xp.host(model.layers[0][1]), b, rtol=1e-10)
    right = (xp.host(model(xp(X)))[:, 0] > 0.5) == Y
    assert model.accuracy == right.mean() and len(model.losses) == 20


def test_options_reach_the_trainer():
    x, options = X.astype(np.float32) * 100, {"optimizer": "adam", "rate": 0.05, "batch": 10}
    model = ib.train(x, np.eye(2)[Y], [8, 2], steps=60, standardize=True, **options)
    assert model.accuracy > 0.9 and model(x).dtype == np.float32 and model.last == "softmax"
    fitted = ib.train(X, X[:, 0], [1], loss="squared", steps=60)
    assert fitted.accuracy is None and fitted.loss < 1e-3
    assert fitted.loss == pytest.approx(np.mean((fitted(X)[:, 0] - X[:, 0]) ** 2))


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (Y[:5], {}, "30 samples, and Y has 5"),
        (Y + 1, {}, "one output takes labels from 0 to 1"),
        (Y, {"optimizer": "rmsprop"}, "sgd, adam"),
        (Y, {"steps": -1}, "negative"),
        (Y, {"loss": "squared", "rate": 1e3}, "lower the rate"),
    ],
)
def test_bad_input_is_named(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        ib.train(X, y, [1], **options)
