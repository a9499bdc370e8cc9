import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import HAS_GPU, assert_close, random

import inbounds as ib

CHIRP = ib.Chirp(77.12e9, 30e12, 4e6, 100e-6)
CONFIG = """channelCfg 15 5 0
adcCfg 2 1
profileCfg 0 77 40 4 60 0 0 30 1 32 4000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
frameCfg 0 1 32 0 100 1 0
"""


def test_fft_follows_numpy(xp):
    x, z = random(3, 12, 5), random(4, 33, dtype="complex128")
    assert_close(xp.host(ib.fft(xp(x), axis=1, one_sided=True)), np.fft.rfft(x, axis=1))
    assert_close(xp.host(ib.fft(xp(z).T, inverse=True)), np.fft.ifft(z.T), 1e-14)
    out = xp(np.zeros((3, 12, 5), "complex64"))
    assert ib.fft(xp(x), out, axis=-3) is out
    assert_close(xp.host(out), np.fft.fft(x, axis=0))
    with pytest.raises(ValueError, match=r"\[3, 12, 5\], so it has no point along axis 3"):
        ib.fft(xp(x), axis=3)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_fft_errs_within_twice_numpys(dtype):
    lengths = [*range(3, 150), 169, 253, 256, 509, 729, 1000, 1021, 2401, 4096, 127 * 64, 30030]
    lengths += [127 * 127, 131 * 131, 65537] + ([1 << 20, 10**6, 1_048_573] if HAS_GPU else [])
    for n in lengths:
        x = random(max(1, 2000 // n), n, dtype=dtype)
        exact = np.fft.fft(x.astype(np.clongdouble))
        # With no factor to apply, NumPy takes complex64 through double precision.
        theirs = np.linalg.norm(np.fft.fft(x, norm="forward") - exact / n) * n
        ours = np.linalg.norm(ib.fft(x) - exact)
        assert ours <= 2 * theirs, (n, ours / theirs)


def frames(count):
    """Frame `f` has a reflector in bin `5 + f`, four rows away, at 30 degrees."""
    f, loop, t, r, n = np.ogrid[:count, :32, :2, :4, :32]
    turns = (5 + f) * n / 32 + (2 * loop + t) / 16 + (4 * t + r) / 4
    noisy = 1000 * np.exp(2j * np.pi * turns) + 200 * random(*turns.shape, dtype="complex64")
    return noisy.round().astype("complex64")


def test_radar_takes_complex_and_int16_frames(xp):
    radar, x = ib.Radar(CHIRP, room=4), frames(2)
    points, (range_step, speed_step) = radar(xp(x)), radar.steps(x)
    assert points["frame"].tolist() == [0, 1]
    assert_close(points["range"], [5 * range_step, 6 * range_step])
    assert_close(points["speed"], [4 * speed_step] * 2)
    assert abs(points["angle"] - 30).max() < 0.1 and abs(points["db"] - 60).max() < 0.1
    assert_close(points["x"], points["range"] / 2, 1e-2)
    assert (radar(xp(x.view("float32").astype("int16"))) == points).all()
    assert (radar(x.view("float32").astype(">i2")) == points).all()
    assert (pickle.loads(pickle.dumps(radar))(xp(x[0])) == points[:1]).all()
    power = xp.host(radar.power(xp(x[1])))
    assert power.shape == (32, 32) and power.argmax() == 20 * 32 + 6


def test_a_capture_goes_through_in_batches_and_from_threads(tmp_path):
    x = frames(5)
    lanes = x.view("float32").reshape(-1, 2, 2).swapaxes(1, 2).astype("int16")
    (tmp_path / "a.bin").write_bytes(lanes.tobytes() + b"cut")
    (tmp_path / "a.cfg").write_text(CONFIG)
    with pytest.warns(RuntimeWarning, match="leaving out the last 3"):
        capture = ib.read_capture(tmp_path / "a.bin")
    assert_close(np.array(capture.chirp), CHIRP, 1e-12)
    iaa = ib.Beamformer(np.arange(8) / 2, angles=np.arange(-80, 80, 2))
    radar = capture.radar(beamformer=iaa, room=4)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(radar, capture.frames)))
    together = radar(capture.frames)
    assert together["frame"].tolist() == [0, 1, 2, 3, 4] and abs(together["angle"] - 30).max() < 0.5
    assert (together["range"] == alone["range"]).all()
    # So much room leaves one frame to a batch.
    one_antenna = capture.radar(room=300_000)(capture.frames[:, :, :1, :1])
    assert one_antenna["frame"].tolist() == [0, 1, 2, 3, 4] and np.isnan(one_antenna["angle"]).all()


def test_radar_says_what_is_wrong(tmp_path):
    radar, x = ib.Radar(CHIRP, room=1, threshold=0), frames(2)
    x[1, 0, 0, 0, 0] = np.nan
    with pytest.warns(RuntimeWarning) as caught:
        assert len(radar(x)) == 1
    assert "give room=" in str(caught[0].message) and "from frame 1" in str(caught[1].message)
    for error, cause, call in [
        (ValueError, "frames, loops, tx, rx, samples", lambda: radar(x[0, 0])),
        (TypeError, 'packing="real"', lambda: radar(x.real)),
        (ValueError, "I and Q of every sample", lambda: radar(np.zeros((8, 1, 4, 16, 2), "int16"))),
        (ValueError, "needs 8 elements", lambda: ib.Radar(CHIRP, ib.Beamformer([0, 0.5]))(x)),
        (ValueError, "is no packing", lambda: ib.Radar(CHIRP, packing="lanes")(x)),
        (OSError, "none.cfg", lambda: ib.read_capture(__file__, tmp_path / "none.cfg")),
    ]:
        with pytest.raises(error, match=cause):
            call()


def test_a_beamformer_smooths_and_focuses():
    x = np.arange(8) / 2 - 1.75
    near = np.exp(-2j * np.pi * np.hypot(2 - x, 2 * 3**0.5))
    focused = ib.Beamformer(x, "das", focus=4)
    assert abs(focused.peaks(focused(near))[0].angle - 30) < 0.05
    coherent = np.exp(2j * np.pi * np.outer(x, np.sin(np.radians([-5, 10])))).sum(1)
    smoothed = ib.Beamformer(x, "capon", smoothing=6)
    assert sorted(round(peak.angle) for peak in smoothed.peaks(smoothed(coherent))[:2]) == [-5, 10]
