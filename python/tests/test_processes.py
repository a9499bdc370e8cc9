"""Pickles, Dask and forks."""

import pickle

import numpy as np
import pytest
from support import HERE, python, random, source_or_built

import inbounds as ib

EXAMPLES = HERE.parent.parent / "examples/python"


def test_a_process_with_no_rust_and_no_cache_takes_pickles(kernels, tmp_path):
    beamformer, y = ib.Beamformer(np.arange(4) / 2), random(4, 2, dtype="complex64")
    things = kernels, kernels.fill["3"], beamformer, ib.asarray(y), beamformer(y)
    (tmp_path / "things").write_bytes(pickle.dumps(things))
    program = """if True:
        import pickle, numpy
        kernels, fill, beamformer, y, power = pickle.load(open("things", "rb"))
        out = numpy.zeros((2, 2), "uint32")
        kernels.fill["2"](out[0]), fill(out[1])
        print(out.tolist(), (beamformer(y).numpy() == power).all())
    """
    done = python("-c", program, cwd=tmp_path, PATH="", HOME=str(tmp_path), INBOUNDS_CACHE="")
    assert done.stdout == "[[2, 2], [3, 3]] True\n", done.stderr


def test_a_forked_child_works_or_says_why_not():
    program = """if True:
        import os, sys, inbounds as ib
        def fork():
            if os.fork() == 0:
                try:
                    print(ib.scale([1.0], 2))
                except RuntimeError as error:
                    print(error)
                sys.exit()
            assert os.wait()[1] == 0
        fork()
        x = ib.scale(ib.asarray([1.0]), 3)
        fork()
        print(x.numpy())
    """
    done = python("-c", program)
    before, after, parent = done.stdout.splitlines()
    assert (before, parent) == ("[2.]", "[3.]") and '"spawn"' in after, done.stderr


def test_kernels_run_on_two_dask_workers(kernels):
    distributed, array = pytest.importorskip("distributed"), pytest.importorskip("dask.array")

    def square(block, kernel):
        out = np.empty_like(block)
        kernel(block, None, out)
        return out

    x = array.from_array(random(400), chunks=50)
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert (x.map_blocks(square, kernels.multiply, meta=x).compute() == random(400) ** 2).all()
        results = client.run(square, np.float32([3]), kernels.multiply)
        assert [result.tolist() for result in results.values()] == [[9], [9]]


@pytest.mark.parametrize(
    "name, needs, prints",
    [
        ("layer", "numpy", "right"),
        ("batched_lu", "numpy", "right"),
        ("beamform", "numpy", "-1.0 degrees\n+1.0 degrees"),
        ("copy_3d", "torch", "right"),
        ("pitched_scale", "numpy", "right"),
        ("recording_on_dask", "distributed", "-40 to 40 degrees"),
    ],
)
def test_an_example(name, needs, prints, tmp_path):
    pytest.importorskip(needs)
    kernels = source_or_built(EXAMPLES / f"{name}.rs")
    done = python(EXAMPLES / f"{name}.py", *[kernels] * kernels.exists(), cwd=tmp_path)
    assert done.returncode == 0 and prints in done.stdout, done.stdout + done.stderr
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 30
