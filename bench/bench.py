"""Times each case of targets.tsv beside its peer on one GPU, and writes bench.tsv."""

import argparse
import csv
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TARGETS = Path(__file__).with_name("targets.tsv")
LAUNCH_LIMIT_MICROSECONDS = 10
FRAME_LIMIT_MILLISECONDS = 0.5
OUR_OWN_PEERS = ("own-", "raw-")


@dataclass
class Case:
    """A row of targets.tsv. ``least`` is the lowest accepted ratio of the peer's time to ours."""

    name: str
    peer: str
    least: float | None


def read_cases(filters: list[str]) -> list[Case]:
    """The cases whose name or group contains one of ``filters``, or all if there is none."""
    with TARGETS.open(newline="") as file:
        return [
            Case(row["case"], row["peer"], None if row["least"] == "-" else float(row["least"]))
            for row in csv.DictReader(file, delimiter="\t")
            if not filters or any(text in row["case"] or text in row["group"] for text in filters)
        ]


def run_ours(program: Path, *arguments: str) -> list[float] | None:
    """The numbers that our side prints, or None if it failed, in which case it has said why."""
    done = subprocess.run([program, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    return None if done.returncode else [float(word) for word in done.stdout.split()]


def main() -> int:
    """Returns 1 if a result is wrong, cannot be had, or is below its target."""
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="part of a case's name or group")
    parser.add_argument("-o", "--output", type=Path, default=Path("bench.tsv"))
    parser.add_argument(
        "--quick", action="store_true", help="leave out PyTorch's own permutes, and the transfers"
    )
    parser.add_argument(
        "--accuracy", action="store_true", help="compare matmul's errors with cuBLAS's instead"
    )
    parser.add_argument("--command", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--ours", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    cases = read_cases(arguments.filter)
    if not cases:
        parser.error(f"no case in {TARGETS.name} matches {' or '.join(arguments.filter)}")

    launch = run_ours(arguments.ours, "launch")
    if launch is None:
        return 1
    try:
        import accuracy
        import peers
    except ImportError as error:
        sys.exit(f"the benchmark's peers need PyTorch with CUDA: {error}")
    print(peers.card())
    if arguments.accuracy:
        return int(not accuracy.report(arguments.command))
    print(
        f"host time per launch: matmul {launch[0]:.1f} us, permute {launch[1]:.1f} us"
        f" (limit {LAUNCH_LIMIT_MICROSECONDS})"
    )
    failed = False
    if not arguments.quick and any(case.name.startswith("copy") for case in cases):
        rates = run_ours(arguments.ours, "transfer")
        failed = rates is None
        for name, (up, down) in [
            ("ours", rates or (math.nan, math.nan)),
            ("PyTorch, pinned", peers.transfer_rates(pinned=True)),
            ("PyTorch, pageable", peers.transfer_rates(pinned=False)),
        ]:
            print(f"transfer of 1 GiB, {name}: up {up / 1e9:.1f} GB/s, down {down / 1e9:.1f} GB/s")
    if any(case.name.startswith("iaa") for case in cases):
        frame = run_ours(arguments.ours, "frame")
        failed |= frame is None
        median, slow = frame or (math.nan, math.nan)
        print(
            f"a 35 x 320 x 100 frame with its transfers: median {median:.3f} ms,"
            f" 99th percentile {slow:.3f} ms (limit {FRAME_LIMIT_MILLISECONDS})"
        )

    print(f"{'case':32}{'ours ms':>10}{'peer ms':>10}{'ratio':>7}{'least':>7}{'error':>9}")
    with arguments.output.open("w", buffering=1) as table:
        table.write("case\tours_ms\tpeer_ms\terror\n")
        for case in cases:
            ours = run_ours(arguments.ours, "time", case.name)
            if case.peer.startswith(OUR_OWN_PEERS):
                twin = run_ours(arguments.ours, "time", "--twin", case.name)
                failed |= twin is None
                peer_ms = twin[0] if twin else math.nan
            else:
                peer_ms = peers.milliseconds(case.name)
            if ours is None:
                failed = True
                table.write(f"{case.name}\t\t{peer_ms:.5f}\t\n")
                print(f"{case.name:32}{'failed':>10}{peer_ms:10.4f}", flush=True)
                continue
            ours_ms, relative_error = ours
            table.write(f"{case.name}\t{ours_ms:.5f}\t{peer_ms:.5f}\t{relative_error:.2e}\n")
            ratio = peer_ms / ours_ms
            is_short = case.least is not None and ratio < case.least
            failed |= is_short
            mark = "  short" if is_short else ""
            if not arguments.quick and case.name.startswith("permute"):
                eager, compiled = peers.torch_permute(case.name)
                mark += f"  PyTorch: eager {eager:.4f} ms, torch.compile {compiled:.4f} ms"
            print(
                f"{case.name:32}{ours_ms:10.4f}{peer_ms:10.4f}{ratio:7.2f}"
                f"{case.least or '-':>7}{relative_error:9.1e}{mark}",
                flush=True,
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
