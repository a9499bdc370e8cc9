import csv

import numpy as np
import pytest
from support import assert_close, python, random

import inbounds as ib

POSITIONS, ANGLES = np.arange(8) / 2, np.arange(-60, 60, 2.0)


def steering(degrees):
    return np.exp(2j * np.pi * np.outer(POSITIONS, np.sin(np.radians(degrees))))


def scene():
    """A source at 20 degrees in bin 1, and a weaker one at -30 in bin 2."""
    y = 0.001 * random(8, 3, 4, dtype="complex128")
    y[:, 1:] += steering([20, -30])[..., None] * [[1], [0.5]]
    return y


def test_delay_and_sum_is_its_formula(xp):
    y = scene()
    found = ib.Beamformer(POSITIONS, "das", angles=ANGLES).run(xp(y), amplitudes=True)
    amplitudes = np.einsum("ed,ebs->bds", steering(ANGLES).conj(), y) / 8
    assert_close(xp.host(found.amplitudes), amplitudes, 1e-10)
    assert_close(xp.host(found.power), (abs(amplitudes) ** 2).mean(-1), 1e-10)
    assert xp.host(found.status).tolist() == [0, 0, 0]


def test_iaa_finds_the_sources(xp):
    beamformer = ib.Beamformer(POSITIONS, angles=ANGLES)
    peaks = beamformer.peaks(beamformer(xp(scene())), range_step=0.5, dynamic_range=10)
    found = [(peak.range, round(peak.angle), round(peak.db)) for peak in peaks]
    assert found == [(0.5, 20, 0), (1.0, -30, -6)]


def test_the_map_its_peaks_and_its_plot_are_those_of_the_command(tmp_path):
    np.save(tmp_path / "y.npy", scene())
    options = "beamform y.npy -o p.npy --peaks p.csv --plot p.png --range-step 2 --min-range 1"
    done = python("-m", "inbounds", *options.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    beamformer = ib.Beamformer(POSITIONS)
    power = beamformer(scene())
    assert (power == np.load(tmp_path / "p.npy")).all()
    rows = list(csv.reader((tmp_path / "p.csv").read_text().splitlines()))[1:]
    peaks = beamformer.peaks(power, range_step=2, min_range=1)
    assert_close(np.array([(*peak[:3], peak.db) for peak in peaks]), np.array(rows, float), 1e-3)
    beamformer.plot(power, tmp_path / "ours.png", range_step=2, min_range=1)
    assert (tmp_path / "ours.png").read_bytes() == (tmp_path / "p.png").read_bytes()


def test_elevations_add_an_axis_and_failed_bins_have_a_status():
    square = [(x / 2, 0, z / 2) for x in range(3) for z in range(3)]
    beamformer = ib.Beamformer(square, "das", angles=[-20, 0, 20], elevations=[0, 10])
    found = beamformer.run(np.ones((9, 3)) * [1, 0, np.nan])
    assert (found.power.shape, found.status.tolist()) == ((3, 2, 3), [0, 1, 2])
    assert found.power[0, 0, 1] == pytest.approx(1)


def test_doubts_are_warnings_and_bad_settings_errors():
    with pytest.warns(RuntimeWarning, match="too few snapshots for Capon: 4 for 8"):
        ib.Beamformer(POSITIONS, "capon")(scene())
    for options, message in [
        ({"method": "music"}, "use one of iaa, das, capon"),
        ({"taper": "hann"}, "a taper is for delay-and-sum"),
        ({"calibration": [1, 1j]}, "2 gains and the array 8"),
        ({"angles": [[0]]}, "`angles` is int64"),
    ]:
        with pytest.raises(ValueError, match=message):
            ib.Beamformer(POSITIONS, **options)
    with pytest.raises(ValueError, match="7 elements, but the array has 8"):
        ib.Beamformer(POSITIONS)(scene()[1:])
    with pytest.raises(ValueError, match="`angles` in equal steps"):
        ib.Beamformer(POSITIONS, "das", angles=[0, 1, 5]).peaks(np.ones((1, 3)))
