"""IAA on a radar's 35 elements tells apart two targets that are closer than the beam is wide."""

import numpy as np

import inbounds as ib

positions = np.arange(35) / 2  # in wavelengths
noise = np.random.default_rng(1).standard_normal((35, 16, 4, 2)) @ [1, 1j]
y = 0.01 * noise  # [elements, range bins, snapshots]
for angle, phases in [(-1, [1, 1j, -1, -1j]), (1, [0.9, 0.9, 0.9, 0.9])]:
    y[:, 10] += np.outer(np.exp(2j * np.pi * positions * np.sin(np.radians(angle))), phases)

beamformer = ib.Beamformer(positions, "iaa", iterations=10)
power = beamformer(y)

for peak in beamformer.peaks(power, dynamic_range=10):
    print(f"{peak.angle:+.1f} degrees")
beamformer.plot(power, "beamform.png", range_step=0.5)
