"""A dense layer on 209 images of 12288 values: product, bias and ReLU in one launch."""

import numpy as np

import inbounds as ib

rng = np.random.default_rng(1)
x = rng.random((12288, 209), np.float32)  # an image in each column
w = rng.standard_normal((30, 12288), np.float32) / 100
b = rng.standard_normal(30, np.float32)

y = ib.matmul(w, x, row_bias=b, activation="relu")

assert np.allclose(y, np.maximum(w.astype(float) @ x + b[:, None], 0), atol=1e-4)
print(f"{y.shape} on {ib.device()}: right")
