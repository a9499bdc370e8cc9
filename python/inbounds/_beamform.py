"""Maps of power against direction."""

import os
import warnings
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._libraries import to_numpy


class Map(NamedTuple):
    """The result of `Beamformer.run`."""

    power: Any
    """Linear, in float64: `[bins, angles]`, or `[bins, elevations, angles]`."""
    status: Any
    """For each bin: 0 done, 1 all samples zero, 2 a sample not finite, 3 too near singular."""
    amplitudes: Any
    """The power's axes and then the snapshots, in complex128. `None` unless asked for."""


class Peak(NamedTuple):
    """A direction that is stronger than its neighbours. Angles are in degrees."""

    bin: int
    range: float
    angle: float
    elevation: float | None
    db: float


class Beamformer:
    """Maps samples `[elements, bins, snapshots]` to power. The last two axes may be left out.

    `positions` has x, or x and y, or x, y and z for each element, in wavelengths. `method` is
    "iaa", "das" or "capon". `angles` from broadside and `elevations` are in degrees, by default
    -80 to 80 in steps of 0.5 at elevation 0.

    `iterations` are IAA's, `loading` is for IAA and Capon, and `taper` for "das": "none", "hann"
    or "nuttall". `conjugate` says that the phase is exp(-j 2 pi p.u). `calibration` has a gain for
    each element. `guards` and `fast_form` switch parts of IAA off. `smoothing` averages a uniform
    line's covariance over subarrays of so many elements. `focus` is the sources' distance in
    wavelengths, if they are near.

    It keeps its tables on each device that it has run on, and pickles as its settings.
    """

    def __init__(
        self,
        positions: Any,
        method: str = "iaa",
        *,
        angles: Any = None,
        elevations: Any = None,
        iterations: int | None = None,
        loading: float | None = None,
        taper: str = "none",
        conjugate: bool = False,
        calibration: Any = None,
        guards: bool = True,
        fast_form: bool = True,
        smoothing: int | None = None,
        focus: float | None = None,
    ) -> None:
        places = to_numpy(positions)
        places = places[:, None] if places.ndim == 1 else places
        if places.ndim != 2 or not 1 <= places.shape[1] <= 3 or places.dtype.kind not in "iuf":
            raise ValueError(
                f"`positions` is {places.dtype} {list(places.shape)}, and must have a row of 1 to "
                "3 real numbers for each element"
            )
        for name, count in [("iterations", iterations), ("smoothing", smoothing)]:
            if count is not None and count < 0:
                raise ValueError(f"`{name}` is {count}, and must be at least 0")
        settings = {
            "positions": np.pad(places, [(0, 0), (0, 3 - places.shape[1])]).tolist(),
            "method": method,
            "angles": listed("angles", angles, float),
            "elevations": listed("elevations", elevations, float),
            "iterations": iterations,
            "loading": loading,
            "taper": taper,
            "conjugate": conjugate,
            "calibration": listed("calibration", calibration, complex),
            "guards": guards,
            "fast_form": fast_form,
            "smoothing": smoothing,
            "focus": focus,
        }
        self.__setstate__(settings)

    def __getstate__(self) -> dict[str, Any]:
        return self._settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        self._settings, self._plans = settings, _native.Plans(settings)

    @property
    def angles(self) -> Any:
        """Those of a map's last axis, as a NumPy array."""
        return np.array(self._plans.angles)

    def __call__(self, y: Any, out: Any = None) -> Any:
        """The power, in `out` or a new array. It is NaN in a bin that has failed."""
        return self._run(y, (out, None, None), False).power

    def run(
        self, y: Any, out: tuple[Any, Any, Any] | None = None, *, amplitudes: bool = False
    ) -> Map:
        """The power with each bin's status, and on request the amplitudes, which Capon lacks.

        `out` is a tuple of the three, with `None` for any that is to be made.
        """
        return self._run(y, out, amplitudes)

    def _run(self, y: Any, out: tuple[Any, Any, Any] | None, amplitudes: bool) -> Map:
        *arrays, snapshots = self._plans.run(y, out, amplitudes)
        for doubt in self._plans.warnings(snapshots):
            warnings.warn(doubt, RuntimeWarning, stacklevel=3)
        return Map(*arrays)

    def peaks(
        self,
        power: Any,
        *,
        range_step: float | None = None,
        min_range: float = 0.0,
        max_range: float | None = None,
        dynamic_range: float | None = None,
    ) -> list[Peak]:
        """Those of each bin, strongest first, down to `dynamic_range` (40 dB) below the strongest.

        Ranges are in metres if `range_step` gives that from bin to bin, and else in bins.
        """
        shown = part(range_step, min_range, max_range, dynamic_range)
        return [Peak(*peak) for peak in self._plans.peaks(on_host(power), shown)]

    def plot(
        self,
        power: Any,
        path: str | os.PathLike[str],
        *,
        range_step: float | None = None,
        min_range: float = 0.0,
        max_range: float | None = None,
        dynamic_range: float | None = None,
    ) -> None:
        """Draws the map in a PNG file. The options are those of `peaks`."""
        shown = part(range_step, min_range, max_range, dynamic_range)
        self._plans.plot(on_host(power), shown, os.fspath(path))


def listed(name: str, values: Any, kind: type) -> list[Any] | None:
    """A number or a vector as a list."""
    if values is None:
        return None
    array = np.atleast_1d(to_numpy(values))
    if array.ndim != 1 or not np.can_cast(array.dtype, kind):
        given = f"{array.dtype} {list(array.shape)}"
        raise ValueError(f"`{name}` is {given}, and must be a vector of {kind.__name__} numbers")
    return list(map(kind, array))


def on_host(power: Any) -> Any:
    """A map as NumPy's float64."""
    return to_numpy(power.power if isinstance(power, Map) else power).astype(
        np.float64, casting="safe"
    )


def part(*values: float | None) -> dict[str, float | None]:
    """What the peaks and the plot show."""
    return dict(zip(["range_step", "min_range", "max_range", "dynamic_range"], values, strict=True))
