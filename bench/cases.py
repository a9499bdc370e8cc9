"""The rows of targets.tsv."""

import csv
from dataclasses import dataclass
from pathlib import Path

TARGETS = Path(__file__).with_name("targets.tsv")


@dataclass
class Case:
    """``least`` is the lowest accepted ratio of the peer's time to ours."""

    name: str
    peer: str = ""
    least: float | None = None

    @property
    def has_twin(self) -> bool:
        """Whether the peer is ours too."""
        return self.peer.startswith(("own-", "raw-"))


def read_cases(filters: list[str]) -> list[Case]:
    """The cases whose name or group contains one of ``filters``, or all if there is none."""
    with TARGETS.open(newline="") as file:
        return [
            Case(row["case"], row["peer"], None if row["least"] == "-" else float(row["least"]))
            for row in csv.DictReader(file, delimiter="\t")
            if not filters or any(text in row["case"] or text in row["group"] for text in filters)
        ]
