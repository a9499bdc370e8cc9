"""A kernel of your own that scales padded rows: of a CuPy array, or without a GPU of NumPy's."""

import importlib
import sys
from pathlib import Path

import inbounds as ib

xp = importlib.import_module("numpy" if ib.device() == "sim" else "cupy")
kernels = ib.load(sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".rs"))

memory = xp.ones((480, 640), xp.float32)  # a pitch of 2560 bytes
image = memory[:, :601]

kernels.scale(image, 2.5)

assert (image == 2.5).all() and (memory[:, 601:] == 1).all()
print(f"{image.shape} of {xp.__name__} on {ib.device()}: right")
