"""Factors many small matrices at once, as they lie: no transposing, and no array of pointers."""

import numpy as np

import inbounds as ib

rng = np.random.default_rng(1)
a, b = rng.standard_normal((1000, 10, 10)), rng.standard_normal((1000, 10, 1))

factors, pivots, info = ib.lu(ib.asarray(a))  # all three stay on the device
x = ib.lu_solve(factors, pivots, b).numpy()

assert not info.numpy().any() and np.allclose(a @ x, b)
print(f"{len(a)} systems on {ib.device()}: right")
