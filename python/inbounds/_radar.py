"""From an FMCW radar's frames to points."""

import math
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._beamform import Beamformer
from ._libraries import to_numpy, type_name

COLUMNS = ["range", "speed", "angle", "x", "y", "db", "snr", "elevation", "z"]
POINT = np.dtype([("frame", np.int64)] + [(name, np.float64) for name in COLUMNS])


class Chirp(NamedTuple):
    """A linear sweep of frequency, in hertz and seconds."""

    start: float
    """The frequency at the first sample."""
    slope: float
    sample_rate: float
    period: float
    """From one chirp to the next, which is the next transmitter's."""


class Capture(NamedTuple):
    """The result of `read_capture`."""

    frames: Any
    """The file's int16, mapped and not yet read: `[frames, loops, tx, rx, numbers]`."""
    chirp: Chirp
    packing: str
    q_first: bool

    def radar(self, **options: Any) -> "Radar":
        """A `Radar` that takes these frames, with any other of its `options`."""
        return Radar(self.chirp, **{"packing": self.packing, "q_first": self.q_first, **options})


def read_capture(
    path: str | os.PathLike[str],
    config: str | os.PathLike[str] | None = None,
    *,
    lanes: int | None = None,
) -> Capture:
    """Opens the `.bin` of TI's capture card.

    `config` is the radar's `.cfg`, by default the one of the same name. `lanes` is 2 or 4, by
    default 4 if that interleaves the receivers.
    """
    file = Path(path)
    facts = _native.read_config(config or file.with_suffix(".cfg"), file.stat().st_size, lanes)
    if facts["doubt"]:
        warnings.warn(f"{file}: {facts['doubt']}", RuntimeWarning, stacklevel=2)
    numbers = np.memmap(file, np.int16, "r", shape=file.stat().st_size // 2)
    strides = [2 * stride for stride in facts["strides"]]
    frames = np.lib.stride_tricks.as_strided(numbers, facts["shape"], strides, writeable=False)
    return Capture(frames, Chirp(*facts["chirp"]), facts["packing"], facts["q_first"])


class Radar:
    """Turns `[frames, loops, transmitters, receivers, samples]`, or one frame, into points.

    Frames of int16 have the numbers of their `packing` along the last axis: "pairs" is I0 Q0 I1 Q1,
    "two-lanes" is I0 I1 Q0 Q1, and "real" has one for each sample. Any other type is taken as
    complex64, and real ones need `packing="real"`. `q_first` swaps I and Q.

    A cell is detected if it is `threshold` dB over the mean of a ring of `training` cells, `guard`
    cells away, and lies from `min_range` to `max_range` metres. A frame lists up to `room` of them.
    `remove_static` removes all that stands still.

    `beamformer` finds the directions. Its element `t * receivers + r` is transmitter `t` heard by
    receiver `r`. The default is delay-and-sum on a line at half a wavelength.

    It keeps its memory on each device that it has run on, and pickles as its settings.
    """

    def __init__(
        self,
        chirp: Chirp,
        beamformer: Beamformer | None = None,
        *,
        packing: str = "pairs",
        q_first: bool = False,
        remove_static: bool = False,
        guard: int = 2,
        training: int = 8,
        threshold: float = 12.0,
        min_range: float = 0.0,
        max_range: float = math.inf,
        room: int = 512,
    ) -> None:
        if beamformer is not None and not isinstance(beamformer, Beamformer):
            raise TypeError(f"`beamformer` is {type(beamformer).__name__}, not a Beamformer")
        if min(guard, training, room) < 0:
            raise ValueError("`guard`, `training` and `room` are counts, and cannot be negative")
        settings = {
            "chirp": [float(value) for value in Chirp(*chirp)],
            "beamformer": beamformer,
            "packing": packing,
            "q_first": q_first,
            "remove_static": remove_static,
            "guard": guard,
            "training": training,
            "threshold": threshold,
            "min_range": min_range,
            "max_range": max_range,
            "room": room,
        }
        self.__setstate__(settings)

    def __getstate__(self) -> dict[str, Any]:
        return self._settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._chains: dict[tuple[int, ...], _native.Chain] = {}

    def __call__(self, frames: Any) -> Any:
        """The points, as a NumPy structured array, with each frame's strongest first.

        Its fields are `frame`, `range`, `speed`, `angle`, `x`, `y`, `db`, `snr`, `elevation` and
        `z`, in metres, seconds and degrees. Away is positive. A long recording goes in batches.
        """
        frames, chain = self._prepare(frames)
        if frames.ndim == 4:
            batches = [frames]
        else:
            batches = [frames[at : at + chain.batch] for at in range(0, len(frames), chain.batch)]
        parts, outcomes = [np.empty(0, POINT)], list[tuple[int, bool]]()
        for batch in batches:
            rows, found, _ = chain.run(batch, False)
            parts.append(np.frombuffer(rows, POINT).copy())
            parts[-1]["frame"] += len(outcomes)
            outcomes += found
        for doubt in chain.warnings + self._losses(outcomes):
            warnings.warn(doubt, RuntimeWarning, stacklevel=2)
        return np.concatenate(parts)

    def power(self, frames: Any) -> Any:
        """The linear power in float32, as `[frames, speeds, ranges]` or one frame's.

        Zero speed is in row `loops // 2`, and `steps` gives the size of a cell.
        """
        frames, chain = self._prepare(frames)
        power = chain.run(frames, True)[2]
        return power[0] if frames.ndim == 4 else power

    def steps(self, frames: Any) -> tuple[float, float]:
        """For such `frames`, the metres from range to range, and the m/s from speed to speed."""
        range_step, speed_step = self._prepare(frames)[1].steps
        return range_step, speed_step

    def _prepare(self, frames: Any) -> tuple[Any, _native.Chain]:
        frames = frames if hasattr(frames, "ndim") else to_numpy(frames)
        shape, kind = list(frames.shape), type_name(frames.dtype)
        described = f"radar: `frames` is {kind} {shape}"
        if len(shape) not in (4, 5):
            raise ValueError(f"{described}, and must be [frames, loops, tx, rx, samples] or one")
        if self._settings["packing"] != "real" and "complex" not in kind:
            if kind != "int16":
                raise TypeError(f'{described}: give complex or int16, or say packing="real"')
            if shape[-1] % 2 or shape[-1] == 2:
                raise ValueError(f"{described}: its last axis must have I and Q of every sample")
            shape[-1] //= 2
        frame = tuple(shape[-4:])
        if frame not in self._chains:
            beamformer, elements = self._settings["beamformer"], frame[1] * frame[2]
            if beamformer is None and elements > 1:
                beamformer = Beamformer(np.arange(elements) / 2, "das")
            plans = beamformer._plans if beamformer else None
            self._chains[frame] = _native.Chain(self._settings, frame, plans)
        return frames, self._chains[frame]

    def _losses(self, outcomes: list[tuple[int, bool]]) -> list[str]:
        """What the points of frames with these dropped detections and spoilt samples lack."""
        room, losses = self._settings["room"], []
        if full := [frame for frame, (dropped, _) in enumerate(outcomes) if dropped]:
            needed = room + max(outcomes)[0]
            losses.append(
                f"only the nearest {room} detections are listed in {len(full)} frames, from frame "
                f"{full[0]}: give room={needed}, or raise the threshold"
            )
        if spoilt := [frame for frame, (_, is_spoilt) in enumerate(outcomes) if is_spoilt]:
            losses.append(
                f"there are no points in {len(spoilt)} frames, from frame {spoilt[0]}: a sample is "
                "NaN or infinite there, or too large for float32"
            )
        return losses
