"""Fits the planner's model to the output of ``inbounds-bench sweep``, and prints its constants."""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

# Those of host/src/ops/matmul/cost.rs, with the values that a fit starts from.
CONSTANTS = {"MEMORY_SHARE": [0.75], "CACHE_BYTES": [36.0], "LOOSE_CYCLES": [0.15]}
CONSTANTS["EXTRAS"] = [4.0, 1.0, 2.0, 0.01, 1.0, 2.0, 20.0]
SHARED = sum(CONSTANTS.values(), [])


def estimate(shared: np.ndarray, costs: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """``Load::time`` of each row of ``loads``, on a tile with that row of ``costs``."""
    memory_share, cache_bytes, loose_cycles = shared[:3]
    start, alone, end, full = costs.T
    blocks, together, work, loose, cache, memory = loads[:, :6].T
    speed = full - (full - alone) / together**2
    busy = blocks * (work / speed + loose * loose_cycles + end)
    body = (busy**4 + (cache / cache_bytes) ** 4 + (memory / memory_share) ** 4) ** 0.25
    return start + body + loads[:, 6:] @ shared[3:]


def main() -> None:
    """Prints the constants, each tile's cost, and what the fitted planner's choices lose."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path)
    paths = parser.parse_args().sweeps
    rows = [line.split("\t") for path in paths for line in path.read_text().splitlines()]
    cases, case = np.unique([row[0] for row in rows], return_inverse=True)
    tiles, first, tile = np.unique([row[1] for row in rows], return_index=True, return_inverse=True)
    numbers = np.array([row[3:] for row in rows], float)
    measured, loads = numbers[:, 0], numbers[:, 5:]
    best = np.array([measured[case == i].min() for i in range(len(cases))])
    # Only the order of a case's fast plans matters, so slow plans and common errors count less.
    weights = (best[case] / measured) ** 2
    guess = np.log([*SHARED, *numbers[first, 1:5].flat])

    def unpack(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.exp(logs[: len(SHARED)]), np.exp(logs[len(SHARED) :]).reshape(-1, 4)

    def residuals(logs: np.ndarray) -> np.ndarray:
        shared, costs = unpack(logs)
        errors = np.log(estimate(shared, costs[tile], loads) / measured)
        common = np.bincount(case, errors * weights) / np.bincount(case, weights)
        return np.concatenate([(errors - 0.75 * common[case]) * weights, 0.01 * (logs - guess)])

    fit = least_squares(residuals, guess, loss="soft_l1", f_scale=0.1, max_nfev=25)
    shared, costs = unpack(fit.x)
    values = iter(shared)
    for name, starts in CONSTANTS.items():
        print(name, ", ".join(f"{next(values):.3g}" for _ in starts))
    times = estimate(shared, costs[tile], loads)
    chosen = np.array([np.where(case == i, times, np.inf).argmin() for i in range(len(cases))])
    for i, name in enumerate(tiles):
        cost = ", ".join(f"{value:.2f}" for value in costs[i])
        print(f"{name}: COST: [{cost}], chosen for {np.sum(tile[chosen] == i)}")
    losses = measured[chosen] / best
    print(
        f"over {len(cases)} cases a choice takes {np.exp(np.log(losses).mean()):.3f} times the best"
        f" plan's time, and at most {losses.max():.2f}, in {cases[losses.argmax()]}"
    )


if __name__ == "__main__":
    main()
