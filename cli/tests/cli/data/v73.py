"""Writes v73.mat with h5py, laid out as MATLAB's save(name, '-v7.3') lays a file out."""

from pathlib import Path

import h5py
import numpy as np

path = Path(__file__).with_suffix(".mat")
with h5py.File(path, "w", userblock_size=512) as file:

    def save(name, kind, values, **options):
        data = file.create_dataset(name, data=np.asarray(values).T, **options)
        data.attrs["MATLAB_class"] = np.bytes_(kind)
        return data

    def complex_of(part):
        return np.array([[(1, 2), (3, -4)]], [("real", part), ("imag", part)])

    save("a", "double", [[1.5, 2, 3], [4, 5, 6]], compression="gzip", chunks=(2, 1))
    save("cube", "int16", np.arange(-4, 4, dtype=">i2").reshape(2, 2, 2))
    save("flags", "logical", np.uint8([[1, 0]]))
    save("z", "single", complex_of("<f4"))
    save("iq", "int16", complex_of("<i2"))
    save("none", "double", np.uint64([0, 3])).attrs["MATLAB_empty"] = np.uint8(1)
    save("word", "char", np.uint16([[104, 105]]))
    file.create_group("record").attrs["MATLAB_class"] = np.bytes_("struct")
    file.create_group("sparse").attrs["MATLAB_class"] = np.bytes_("double")
    file.create_group("#refs#")
with path.open("r+b") as file:
    file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
