"""A user's kernels, with each kind of parameter."""

import numpy as np
import pytest
from support import HAS_GPU, HERE, KERNELS, assert_close, python, random

import inbounds as ib


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_generic_kernel_takes_the_instance_of_its_arrays(xp, kernels, dtype):
    x, y = random(70, 9, dtype=dtype), random(9, 140, dtype=dtype)
    out = xp(y)
    kernels.axpy(2, y=out[:, ::2], x=xp(x).T)
    y[:, ::2] += 2 * x.T
    assert_close(xp.host(out), y, 0)


def test_instances_that_all_fit_are_named(kernels):
    out = np.zeros(3, np.uint32)
    with pytest.raises(TypeError, match=r"both fill<2> and fill<3> fit: .* fill\[\"2\"\]"):
        kernels.fill(out)
    kernels.fill["3"](out)
    assert out.tolist() == [3, 3, 3]
    with pytest.raises(KeyError, match="only fill<2>, fill<3>"):
        kernels.fill["4"]


def test_values_of_each_kind(kernels):
    out, pair = np.zeros(6, np.float32), np.float32([5, 6])
    kernels.scalars(True, -2, np.int64(3), 4, 5j, pair, out)
    assert out.tolist() == [1, -2, 3, 4, 5, 6]
    for place, value, error in [
        (0, 1, TypeError),
        (1, 128, ValueError),
        (1, 1.5, TypeError),
        (2, -1, ValueError),
        (3, "4", TypeError),
        (5, pair[:1], TypeError),
    ]:
        arguments = [True, 0, 0, 0, 0, pair, out]
        arguments[place] = value
        with pytest.raises(error, match="kernel scalars: `.*, and must be"):
            kernels.scalars(*arguments)


def test_optional_arrays_tiles_and_shared_slices(xp, kernels):
    x, out = xp(np.arange(64, dtype="float32")), xp(np.zeros(64, "float32"))
    kernels.multiply(x, None, out)
    kernels.reverse(True, out, 64)
    assert (xp.host(out) == np.arange(64)[::-1] ** 2).all()
    numbers = np.zeros((3, 2), np.uint32)
    kernels.number_tiles(ib.Tiled(numbers, (2, None)))
    assert numbers.tolist() == [[0, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize("blocks", [3, "resident"])
def test_a_grid_and_atomics(kernels, blocks):
    x, counts = np.arange(1000).astype(np.uint8) % 7, np.zeros(7, np.uint32)
    kernels.histogram(blocks, x, counts)
    assert (counts == np.bincount(x)).all()


def test_a_struct_is_a_last_axis_or_a_record(xp, kernels):
    x = random(9, 3)
    points = xp(x)
    kernels.rotate(points[1::2])
    x[1::2] = x[1::2, [1, 2, 0]]
    assert (xp.host(points) == x).all()
    records = np.array([(1, 2, 3)], [(name, "f4") for name in "xyz"])
    kernels.rotate(records)
    assert records.tolist() == [(2, 3, 1)]
    with pytest.raises(TypeError, match="one for the 12 bytes of a Point"):
        kernels.rotate(xp(random(9, 4)))
    if xp.name in ("inbounds", "torch", "cupy"):
        with pytest.raises(ValueError, match="rows must be contiguous"):
            kernels.rotate(xp(random(3, 9)).T)


def test_a_kernel_for_hopper(kernels):
    if HAS_GPU and "sm_90a" not in python("-m", "inbounds", "devices").stdout:
        pytest.skip("the GPU is no Hopper")
    a, w, out = (
        random(2, 70, 72, dtype="float16"),
        random(2, 24, 72, dtype="float16"),
        random(2, 70, 24),
    )
    kernels.product(a, w, out)
    assert_close(out, a.astype(float) @ w.swapaxes(1, 2), 1e-4)


def test_a_fault_names_its_line_and_the_device_goes_on(xp, kernels):
    lines = (HERE / "kernels.rs").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "[shifted]" in text)
    expected = rf"kernel shifted, .*kernels.rs:{line}: index 10 is out of .* \(`x`, axis Row\)"
    with pytest.raises(ib.KernelFault, match=expected):
        kernels.shifted(xp(random(10)), 1, xp(random(10)))
        ib.sync()


def test_checking_finds_a_race_and_leaves_a_host_output_as_it_was():
    checked, x = ib.load(KERNELS, check=True), random(64)
    with pytest.raises(ib.KernelFault, match="`held`, element"):
        checked.reverse(False, x, 64)
    checked.reverse(True, x, 64)
    assert (x == random(64)[::-1]).all()


def test_kernels_show_their_signatures(kernels):
    expected = "multiply(x: float32[Row], y: float32[Row] | None, out: mut float32[Row])"
    assert repr(kernels.multiply) == expected and expected in repr(kernels)
    with pytest.raises(AttributeError, match="no kernel saxpy, only axpy, dawdle"):
        _ = kernels.saxpy
