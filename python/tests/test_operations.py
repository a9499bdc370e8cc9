"""Each operation against NumPy in float64, on the arrays of each library."""

import ctypes

import numpy as np
import pytest
from support import assert_close, random

import inbounds as ib


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", "complex128"])
def test_copy_takes_any_strides_and_keeps_what_lies_between(xp, dtype):
    x = (np.arange(60).reshape(6, 10) % 7).astype(dtype)
    expected = np.ones((12, 8), dtype)
    out = xp(expected)
    part = out[1::2, 2:5]
    assert ib.copy(xp(x)[::2, 4:].T, out=part) is part
    expected[1::2, 2:5] = x[::2, 4:].T
    assert (xp.host(out) == expected).all()


def test_negative_strides_go_in_and_out(xp):
    if "torch" in xp.name:
        pytest.skip("PyTorch has no negative strides")
    x, out = random(5, 7), xp(np.zeros((5, 7), "float32"))
    ib.scale(xp(x)[::-1], 2, out=out[:, ::-1])
    assert (xp.host(out) == 2 * x[::-1, ::-1]).all()


@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (2, 1, 3, 1, 2, 2)])
def test_every_rank_and_empty_arrays(xp, shape):
    x = random(*shape)
    assert_close(xp.host(ib.copy(xp(x))), x, 0)
    assert_close(xp.host(ib.scale(xp(x), -4)), -4 * x, 0)


def test_scale_in_place_broadcast_and_by_a_complex_factor(xp):
    x = random(4, 6)
    y = xp(x)
    ib.scale(y[:, :3], 2, out=y[:, :3])
    ib.scale(y[0, :3], 0.25, out=y[:, 3:])
    assert (xp.host(y) == np.hstack([2 * x[:, :3], np.tile(x[0, :3] / 2, (4, 1))])).all()
    assert_close(xp.host(ib.scale(xp(x), 2j)), 2j * x, 0)


@pytest.mark.parametrize(
    "a, w",
    [
        ((9, 20), (20, 5)),
        ((20,), (20, 5)),
        ((9, 20), (20,)),
        ((20,), (20,)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((4,), (3, 4, 2)),
        ((3, 0), (0, 2)),
    ],
)
def test_matmul_has_the_shapes_of_numpy(xp, a, w):
    a, w = random(*a), random(*w, seed=1)
    assert_close(xp.host(ib.matmul(xp(a), xp(w))), a.astype(float) @ w)


def test_matmul_options(xp):
    a, w, bias, old = random(9, 40), random(7, 40), random(7), random(9, 7)
    exact = a.astype(float) @ w.T
    y = ib.matmul(xp(a), xp(w).T, bias=xp(bias), activation="relu", precision="split")
    assert_close(xp.host(y), np.maximum(exact + bias, 0))
    y = ib.matmul(xp(w), xp(a).T, out=xp(old).T, row_bias=xp(bias), alpha=2, beta=-1)
    assert_close(xp.host(y), (2 * exact - old + bias).T)
    a, w = random(3, 4, dtype="complex128"), random(4, 2, dtype="complex128")
    assert_close(xp.host(ib.matmul(xp(a), xp(w), conjugate_a=True, alpha=1j)), 1j * a.conj() @ w)
    assert_close(xp.host(ib.matmul(xp(a), xp(w), conjugate_w=True)), a @ w.conj())


@pytest.mark.parametrize(
    "a, w, options, result",
    [
        ("float16", "float16", {}, "float16"),
        ("float16", "float32", {}, "float32"),
        ("int32", "float32", {}, "float64"),
        ("bool", "uint8", {}, "float64"),
        ("complex64", "float32", {}, "complex64"),
        ("complex64", "float64", {}, "complex128"),
        ("float64", "int8", {"precision": "tf32"}, "float32"),
        ("float64", "float64", {"dtype": np.float16}, "float16"),
    ],
)
def test_types_promote(xp, a, w, options, result):
    y = xp.host(ib.matmul(xp(np.eye(2, dtype=a)), xp(np.array([3, 4], w)), **options))
    assert (y.dtype, y.tolist()) == (result, [3, 4])


def test_mlp(xp):
    x, w1, b1, w2 = random(5, 8), random(8, 6), random(6), random(6, 3)
    scores = np.exp(np.tanh(x.astype(float) @ w1 + b1) @ w2)
    y = ib.mlp(xp(x), [(xp(w1), xp(b1)), (xp(w2), None)], activation="tanh")
    assert_close(xp.host(y), scores / scores.sum(1, keepdims=True))


def test_lu_follows_lapack_and_works_in_place(xp):
    a = xp([[[1.0, 2.0], [4.0, 4.0]], [[1.0, 1.0], [1.0, 1.0]]])
    factors, pivots, info = ib.lu(a, out=(a, None, None))
    assert factors is a
    assert xp.host(a).tolist() == [[[4, 4], [0.25, 1]], [[1, 1], [1, 0]]]
    assert (xp.host(pivots).tolist(), xp.host(info).tolist()) == ([[2, 2], [1, 2]], [0, 2])
    x = xp.host(ib.lu_solve(factors, pivots, xp([5.0, 12.0])))
    assert x[0].tolist() == [1, 2] and np.isnan(x[1]).all()


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("batch, b", [((), (5,)), ((3,), (3, 5, 2)), ((2, 1), (3, 5, 1))])
def test_solve_inv_and_slogdet(xp, dtype, batch, b):
    a, b = random(*batch, 5, 5, dtype=dtype), random(*b, dtype=dtype)
    assert_close(xp.host(ib.solve(xp(a), xp(b))), np.linalg.solve(a, b), 1e-10)
    inverse = xp(a)
    assert_close(xp.host(ib.inv(inverse, out=inverse)), np.linalg.inv(a), 1e-10)
    for found, expected in zip(ib.slogdet(xp(a)), np.linalg.slogdet(a), strict=True):
        assert_close(xp.host(found), expected, 1e-10)


def test_batch_axes_that_do_not_merge(xp):
    a, b = random(3, 4, 4, 4, dtype="float64"), random(3, 4, 4, 2, dtype="float64")
    x = xp(b)
    ib.solve(xp(a)[:, :3], x[:, :3], out=x[:, :3])
    assert_close(xp.host(x), np.hstack([np.linalg.solve(a, b)[:, :3], b[:, 3:]]), 1e-10)


def test_what_numpy_makes_an_array_of_is_an_input():
    x = random(3, 4)
    packed = np.zeros(12, [("flag", "u1"), ("value", "f4")])
    packed["value"] = x.ravel()
    for given in [x.tolist(), x.astype(">f4"), packed["value"].reshape(3, 4), np.asfortranarray(x)]:
        assert (ib.scale(given, 2) == 2 * x).all()
    assert (ib.copy(np.broadcast_to(x, (2, 3, 4))) == x).all()


def test_an_array_stays_on_the_device_and_is_indexed_as_numpy_does():
    x = random(4, 5, 6)
    array = ib.asarray(x)
    assert (array.shape, array.dtype, array.device) == (x.shape, "float32", ib.device())
    assert ib.asarray(array) is array and ib.asarray(array, "float64").dtype == "float64"
    for key in [1, -1, np.s_[::-2], np.s_[..., 2], np.s_[1:3, ..., ::-1], np.s_[3:1], (1, 2, 3)]:
        assert_close(np.asarray(array[key]), x[key], 0)
    assert isinstance(ib.matmul(array, x[0].T), ib.Array)
    assert np.asarray(ib.zeros((2, 1), np.int8)).tolist() == [[0], [0]]
    for key, error in [(4, IndexError), ((0,) * 4, IndexError), ([0, 1], TypeError)]:
        with pytest.raises(error):
            array[key]


def test_an_array_of_ours_takes_new_axes_and_any_order():
    x = random(2, 3, 4)
    array = ib.asarray(x)
    for key in [None, (..., None), (1, None, slice(None, None, -1)), (None, ..., 2, None)]:
        assert np.array_equal(array[key].numpy(), x[key])
    for axes in [(), (2, 0, 1), ((1, -1, 0),)]:
        assert np.array_equal(ib.copy(array.transpose(*axes)).numpy(), x.transpose(*axes))
    for axes in [(0, 1), (0, 0, 1), (0, 1, 3), (0, 1, -4)]:
        with pytest.raises(ValueError, match="each of the 3 axes once"):
            array.transpose(*axes)
    with pytest.raises(ValueError, match="7 axes"):
        array[(None,) * 4]


def test_pivots_may_have_any_integer_type(xp):
    factors, b = xp([[4.0, 4.0], [0.25, 1.0]]), xp([5.0, 12.0])
    for dtype in ["uint8", "int64"]:
        assert xp.host(ib.lu_solve(factors, xp(np.array([2, 2], dtype)), b)).tolist() == [1, 2]


def test_transposed_solves_broadcast_and_conditions_are_numpys(xp):
    a, b = random(3, 1, 5, 5, dtype="complex128"), random(4, 5, 2, dtype="complex128")
    found = ib.solve(xp(a), xp(b), adjoint=True)
    assert_close(xp.host(found), np.linalg.solve(a.conj().mT, b), 1e-11)
    found = ib.lu_solve(*ib.lu(xp(a))[:2], xp(b), transpose=True)
    assert_close(xp.host(found), np.linalg.solve(a.mT, b), 1e-11)
    ratios = xp.host(ib.cond(xp(a))) / np.linalg.cond(a, 1).real
    assert ratios.shape == (3, 1) and np.all((ratios > 0.5) & (ratios < 1 + 1e-9))


def test_a_negative_stride_that_was_divided_as_unsigned_is_understood():
    x = np.arange(4, dtype="float32")[::-1]

    class AsCupy:
        def __dlpack_device__(self):
            return x.__dlpack_device__()

        def __dlpack__(self, **_):
            capsule = x.__dlpack__()
            kind = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = kind(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            strides = ctypes.c_void_p.from_address(tensor + 32).value
            stride = ctypes.c_int64.from_address(strides)
            assert stride.value == -1
            stride.value = (2**64 - 4) // 4
            return capsule

    assert ib.copy(AsCupy()).tolist() == [3, 2, 1, 0]


def test_an_array_of_ours_compares_by_its_elements():
    info = ib.lu(ib.asarray([np.eye(2), np.ones((2, 2))]))[2]
    assert (info != 0).tolist() == [False, True]
    assert [bool(info[0]), bool(info[1])] == [False, True]
    x = random(2, 3, 4)
    assert (ib.asarray(x).mT == x.swapaxes(1, 2)).all()
