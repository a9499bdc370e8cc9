"""After each of these, the fixture `xp` checks that its library and inbounds still work."""

import gc
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import HAS_GPU, Library, needs_gpu, python, random

import inbounds as ib


def test_a_wrong_type_rank_or_shape(xp, kernels):
    x, wide, double = xp(random(3, 3)), xp(random(3, 4)), xp(random(3, 3, dtype="float64"))
    for call, error, message in [
        (lambda: ib.matmul(x[0], wide[0]), ValueError, r"`a` is \[3\] and `w` is \[4\]: they"),
        (lambda: ib.matmul(x, x[0], activation="softmax"), ValueError, "this vector is one"),
        (lambda: ib.lu_solve(*ib.lu(x), x), TypeError, "takes 3 positional"),
        (lambda: ib.train(x, x, [3], steps=1e2), TypeError, "^`steps`: 'float' object"),
        (lambda: ib.train(x, x, [3], seed=None), TypeError, "^`seed`: 'NoneType' object"),
        (lambda: ib.matmul(wide, x), ValueError, r"4 columns must equal W's 3 rows.\n.*a.mT"),
        (lambda: ib.matmul(x, x, out=wide), ValueError, r"is \[3, 4\], and the result is \[3, 3\]"),
        (lambda: ib.matmul(x, x, out=double), TypeError, "is float64, and the result is float32"),
        (lambda: ib.matmul(x, x, bias=x), ValueError, "must be a vector"),
        (lambda: ib.matmul(x, x, beta=1), ValueError, "there is no `out`"),
        (lambda: ib.matmul(x, x, activation="swish"), ValueError, "use one of none, relu"),
        (lambda: ib.matmul(x, x, dtype="int32"), TypeError, "must be one of bfloat16"),
        (lambda: ib.matmul(x, "x"), TypeError, "`w` is a str"),
        (lambda: ib.matmul(x, None), TypeError, "`w` is a NoneType"),
        (lambda: ib.copy(x, out=wide), ValueError, "does not broadcast"),
        (lambda: ib.copy(np.zeros((1,) * 7)), ValueError, "7 axes, and the limit is 6"),
        (lambda: ib.scale(xp([1j]), 2, dtype="float32"), TypeError, "holds complex numbers"),
        (lambda: ib.lu(wide), ValueError, r"must be \[..., n, n\]"),
        (lambda: ib.solve(x, wide.T), ValueError, r"`b` must be \[3\]"),
        (lambda: ib.lu_solve(x, xp([0, 1, 2]), x), ValueError, "count from 0"),
        (lambda: ib.lu_solve(x, xp([2**32 + 1, 2, 3]), x), ValueError, "has 4294967297, and each"),
        (lambda: ib.solve(x, x, transpose=True, adjoint=True), ValueError, "not both"),
        (lambda: ib.mlp(x, [(wide.T, None)]), ValueError, "3 features must equal"),
        (lambda: ib.zeros((1 << 25, 1 << 25)), MemoryError, "bytes"),
        (lambda: kernels.axpy(1, x, double), TypeError, "`y` is float64, and must be float32"),
        (lambda: kernels.axpy(1, x[0], x), ValueError, r"must have the axes \[Row, Col\]"),
        (lambda: kernels.axpy(1, x, wide), ValueError, "makes axis Col 4 long"),
        (lambda: kernels.axpy(x, wide), TypeError, "takes 3 arguments, and has got 2"),
        (lambda: kernels.axpy(1, x, z=x), TypeError, "no argument for `y`"),
        (lambda: kernels.reverse(True, x[0], 1 << 40), ValueError, "shared memory"),
        (lambda: kernels.axpy(1, x, ib.Tiled(x.T, [1])), ValueError, "by 2 extents"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_an_output_that_overlaps_is_refused_and_keeps_its_values(xp, kernels):
    x = xp(random(4, 4))
    for call in [
        lambda: ib.copy(x[:3], out=x[1:]),
        lambda: ib.scale(x.T, 2, out=x),
        lambda: ib.matmul(x, x, out=x),
        lambda: ib.solve(x, x, out=x),
        lambda: kernels.axpy(1, x, x),
        lambda: kernels.multiply(x[0], None, x[:, 0]),
    ]:
        with pytest.raises(ValueError, match="is written, and may overlap `"):
            call()
    assert (xp.host(x) == random(4, 4)).all()


def test_an_output_that_cannot_be_written(kernels):
    x, frozen = random(4), random(4)
    frozen.flags.writeable = False
    repeated = np.lib.stride_tricks.as_strided(random(4), (4,), (0,))
    for out, reason in [
        (frozen, "is read-only"),
        (repeated, "may overlap itself"),
        (x.astype(">f4"), "another byte order"),
        (list(x), "is a list"),
    ]:
        with pytest.raises(ValueError, match=reason):
            kernels.multiply(x, None, out)
    with pytest.raises(ValueError, match="may overlap `x`"):
        kernels.histogram(1, x.view(np.uint8)[5:7], x.view(np.uint32)[1:])


@needs_gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_arrays_of_two_devices(name):
    xp, x = Library(name), random(2, 2)
    for other, place in [(x, "the host"), (ib.asarray(x, device="sim"), "sim")]:
        with pytest.raises(ValueError, match=f"`a` is on cuda:0 and `w` on {place}"):
            ib.matmul(xp(x), other)
    xp.check_alive()


@needs_gpu
def test_a_host_pointer_or_wild_strides_in_a_gpu_array():
    xp, cupy, x = Library("torch"), pytest.importorskip("cupy"), random(8)
    memory = cupy.cuda.UnownedMemory(x.ctypes.data, x.nbytes, x, device_id=0)
    on_host = cupy.ndarray(8, "float32", cupy.cuda.MemoryPointer(memory, 0))
    wild = cupy.lib.stride_tricks.as_strided(cupy.asarray(x), (2,), (1 << 42,))
    for array in [on_host, wild]:
        with pytest.raises(ValueError, match="is not in the memory of cuda:0"):
            ib.scale(array, 2)
    xp.check_alive()


def test_an_array_that_is_deleted_while_its_work_is_queued(xp, kernels):
    x, busy, out = xp(random(500)), ib.zeros(1, "uint32"), xp(np.zeros(500, "float32"))
    kernels.dawdle(10**7 if HAS_GPU else 1, busy)
    kernels.multiply(x, None, out)
    del x, busy
    gc.collect()
    others = [xp(np.ones(500, "float32")) for _ in range(4)]
    ib.release_memory()
    assert (xp.host(out) == random(500) ** 2).all()
    assert all((xp.host(other) == 1).all() for other in others)


def test_calls_from_eight_threads(xp, kernels):
    shared = xp(np.eye(20, dtype="float32"))

    def work(number):
        for turn in range(100 if HAS_GPU else 5):
            x = random(20, 20, seed=100 * number + turn)
            y = ib.matmul(xp(x), shared)
            kernels.axpy(1, xp(x), y)
            with pytest.raises(ValueError):
                ib.matmul(y, y, out=y)
            assert (xp.host(y) == 2 * x).all()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_other_threads_run_during_a_wait_and_ctrl_c_ends_it(kernels):
    out = ib.zeros(1, "uint32")
    kernels.dawdle(1, out)
    # The timer's thread needs the GIL to raise the signal.
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        kernels.dawdle(2 * 10**8 if HAS_GPU else 2 * 10**9, out)
        ib.sync()
    interrupted = time.perf_counter() - start
    ib.sync()
    assert interrupted < (time.perf_counter() - start) / 2


def test_the_device_is_chosen_as_on_the_command_line():
    program = "import inbounds; print(inbounds.device())"
    assert python("-c", program, INBOUNDS_DEVICE="sim").stdout == "sim\n"
    assert "is not a device: use auto" in python("-c", program, INBOUNDS_DEVICE="gpu").stderr
    assert "RuntimeError" in python("-c", program, INBOUNDS_DEVICE="cuda:99").stderr
    done = python("-c", program, INBOUNDS_DEVICE="", CUDA_VISIBLE_DEVICES="")
    assert done.stdout == "sim\n" and "is using the simulator" in done.stderr
