"""The peers' times, measured or taken from a file. PyTorch is loaded only to measure."""

import csv
import importlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType


@cache
def load_peers() -> ModuleType:
    """``peers.py``. The first call prints the GPU and the peers' versions."""
    try:
        peers = importlib.import_module("peers")
    except ImportError as error:
        sys.exit(f"the benchmark's peers need PyTorch with CUDA: {error}")
    print(peers.card())
    return peers


class PeerTimes:
    """Milliseconds by case. With a ``path``, those in it are reused and new ones are added."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.known: dict[str, float] = {}
        if path and path.exists() and path.stat().st_size:
            with path.open(newline="") as file:
                rows = csv.DictReader(file, delimiter="\t")
                if rows.fieldnames != ["case", "peer_ms"]:
                    sys.exit(f"{path} has the columns {rows.fieldnames}, not case and peer_ms")
                self.known = {row["case"]: float(row["peer_ms"]) for row in rows}
        elif path:
            path.write_text("case\tpeer_ms\n")

    def milliseconds(self, case: str) -> float:
        """The peer's time for ``case``."""
        if case not in self.known:
            self.known[case] = load_peers().milliseconds(case)
            if self.path:
                with self.path.open("a") as file:
                    file.write(f"{case}\t{self.known[case]:.6f}\n")
        return self.known[case]
