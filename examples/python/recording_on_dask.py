"""Spreads a long recording over Dask's workers. Each opens its own device."""

import dask.array as da
import numpy as np
from distributed import Client

import inbounds as ib

if __name__ == "__main__":
    positions, bearings = np.arange(12) / 2, np.linspace(-40, 40, 81)  # a source that moves
    waves = np.exp(2j * np.pi * np.outer(positions, np.sin(np.radians(bearings))))
    recording = da.from_array(waves, chunks=(-1, 10))  # [elements, times]

    beamformer = ib.Beamformer(positions, "das", angles=np.arange(-60, 61))
    maps = da.map_blocks(
        beamformer,
        recording,
        drop_axis=0,
        new_axis=1,
        chunks=(recording.chunks[1], 121),
        meta=np.empty((0, 0)),
    )
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        track = beamformer.angles[maps.argmax(axis=1).compute()]

    assert np.allclose(track, bearings)
    print(f"it went from {track[0]:.0f} to {track[-1]:.0f} degrees")
