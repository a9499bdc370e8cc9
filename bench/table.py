"""The table of results, on the terminal and as TSV."""

import math
from typing import TextIO

from cases import Case


class Table:
    """``failed`` says whether any row so far has no result, or is below its target."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.failed = False
        file.write("case\tours_ms\tpeer_ms\terror\n")
        print(f"{'case':36}{'ours ms':>10}{'peer ms':>10}{'ratio':>7}{'least':>7}{'error':>9}")

    def add(self, case: Case, ours: tuple[float, float], peer_ms: float, note: str = "") -> float:
        """Returns the ratio. ``ours`` is our time and relative error, and NaN is a failure."""
        ours_ms, error = ours
        ratio = peer_ms / ours_ms
        if math.isnan(ratio):
            self.failed = True
            self.file.write(f"{case.name}\t\t{peer_ms:.5f}\t\n")
            print(f"{case.name:36}{'failed':>10}{peer_ms:10.4f}", flush=True)
            return ratio
        is_short = case.least is not None and ratio < case.least
        self.failed |= is_short
        self.file.write(f"{case.name}\t{ours_ms:.5f}\t{peer_ms:.5f}\t{error:.2e}\n")
        print(
            f"{case.name:36}{ours_ms:10.4f}{peer_ms:10.4f}{ratio:7.2f}{case.least or '-':>7}"
            f"{error:9.1e}{'  short' if is_short else ''}{note and '  '}{note}",
            flush=True,
        )
        return ratio
