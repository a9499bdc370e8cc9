"""Times each case of targets.tsv beside its peer on one GPU, and writes bench.tsv."""

import argparse
import math
import sys
from pathlib import Path

import lu_sizes
import ours
import survey
from cases import TARGETS, Case, read_cases
from peer_times import PeerTimes, load_peers
from table import Table

LAUNCH_LIMIT_MICROSECONDS = 10
# Those that are timed from host to host: the start of their cases, their command, and their limit.
FRAMES = [
    ("iaa", "frame", "a 35 x 320 x 100 frame with its transfers", 0.5),
    ("radar", "chain", "a 128 x 3 x 4 x 256 frame to 200 points by IAA, with its transfers", 0.25),
]


def layouts(text: str) -> list[str]:
    """The value of ``--layouts``."""
    names = text.split(",")
    if not set(names) <= survey.LAYOUTS.keys():
        raise argparse.ArgumentTypeError(f"{text} is not a list of {', '.join(survey.LAYOUTS)}")
    return names


def make_parser() -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="*", help="part of a case's name or group")
    add("-o", "--output", type=Path, default=Path("bench.tsv"))
    add("--quick", action="store_true", help="leave out PyTorch's own permutes, and the transfers")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--accuracy", action="store_true", help="compare matmul's errors with cuBLAS's instead")
    instead("--survey", type=int, metavar="SEED", help="time products of random shapes instead")
    instead("--sizes", type=Path, metavar="SVG", help="time and plot LU over its sizes instead")
    add("--layouts", type=layouts, help="the survey's layouts (default: plain,wt,at)")
    add("--peer-times", type=Path, metavar="FILE", help="reuse and extend a TSV of peers' times")
    add("--command", type=Path, required=True, help=argparse.SUPPRESS)
    add("--ours", type=Path, required=True, help=argparse.SUPPRESS)
    return parser


def report_transfers(program: Path) -> bool:
    """Prints the rates of uploads and downloads, and says whether ours could be had."""
    rates = ours.figures(program, "transfer")
    for name, (up, down) in [
        ("ours", rates),
        ("PyTorch, pinned", load_peers().transfer_rates(pinned=True)),
        ("PyTorch, pageable", load_peers().transfer_rates(pinned=False)),
    ]:
        print(f"transfer of 1 GiB, {name}: up {up / 1e9:.1f} GB/s, down {down / 1e9:.1f} GB/s")
    return rates is not ours.FAILED


def report_frame(program: Path, command: str, title: str, limit: float) -> bool:
    """Prints the time of a radar frame, and says whether it is within its limit."""
    median, slow = ours.figures(program, command)
    print(f"{title}: median {median:.3f} ms, 99th percentile {slow:.3f} ms (limit {limit})")
    return median <= limit


def note(case: str, quick: bool) -> str:
    """The other times that are printed beside a row."""
    if case == "overlap-64x16MiB":
        return f"the host's floor, PyTorch's transfers alone: {load_peers().round_trips():.2f} ms"
    if case.startswith("permute") and not quick:
        eager, compiled = load_peers().torch_permute(case)
        return f"PyTorch: eager {eager:.4f} ms, torch.compile {compiled:.4f} ms"
    if case.startswith("fft"):
        load_peers()
        import signal_peers

        return f"cuFFT: {signal_peers.cufft(case):.4f} ms"
    if case.startswith("train"):
        load_peers()
        import train_peers

        return f"PyTorch with the way back written by hand: {train_peers.by_hand(case):.4f} ms"
    return ""


def run_cases(cases: list[Case], arguments: argparse.Namespace) -> bool:
    """Times rows of targets.tsv, and says whether all is well."""
    names, peer_times = [case.name for case in cases], PeerTimes(arguments.peer_times)
    from_python = [name for name in names if name.startswith("python")]
    times = ours.times(arguments.ours, [name for name in names if name not in from_python])
    if from_python:
        load_peers()
        import python_cases

        times |= {name: python_cases.measure(name)[:2] for name in from_python}
    twins = ours.times(arguments.ours, [case.name for case in cases if case.has_twin], "--twin")
    passed = True
    for start, command, title, limit in FRAMES:
        if any(name.startswith(start) for name in names):
            passed &= report_frame(arguments.ours, command, title, limit)
    if not arguments.quick and any(name.startswith("copy") for name in names):
        passed &= report_transfers(arguments.ours)
    if set(names) - peer_times.known.keys():
        load_peers()
    with arguments.output.open("w", buffering=1) as file:
        table = Table(file)
        for case in cases:
            name, own = case.name, times[case.name]
            try:
                peer_ms = twins[name][0] if case.has_twin else peer_times.milliseconds(name)
                table.add(case, own, peer_ms, note(name, arguments.quick))
            except Exception as error:
                print(f"{name}: ours takes {own[0]:.4f} ms, and the peer has failed: {error!r}")
                passed = False
    return passed and not table.failed


def run_survey(parts: dict[str, list[str]], arguments: argparse.Namespace) -> bool:
    """Times the drawn cases and sums up each part, and says whether all is well."""
    names = [name for part in parts.values() for name in part]
    print(f"survey with seed {arguments.survey}: {len(names)} cases", flush=True)
    peer_times, targets = PeerTimes(arguments.peer_times), {c.name: c for c in read_cases([])}
    times = ours.times(arguments.ours, names)
    if set(names) - peer_times.known.keys():
        load_peers()
    with arguments.output.open("w", buffering=1) as file:
        table = Table(file)
        ratios = {
            name: table.add(Case(name), times[name], peer_times.milliseconds(name))
            for name in dict.fromkeys(names)
        }
        for part, drawn in parts.items():
            ahead = f"ahead in {sum(ratios[name] > 1 for name in drawn)} of {len(drawn)}"
            for row, ratio in survey.summarise(part, [ratios[name] for name in drawn]).items():
                beside = ahead if row.endswith("mean") else min(drawn, key=ratios.__getitem__)
                table.add(targets.get(row, Case(row)), (1.0, 0.0), ratio, beside)
    return not table.failed


def run_sizes(arguments: argparse.Namespace) -> bool:
    """Times LU and solves at each size and plots them, and says whether all is well."""
    series, peer_times = lu_sizes.series(arguments.filter), PeerTimes(arguments.peer_times)
    times = ours.times(arguments.ours, [case.name for cases in series.values() for case in cases])
    with arguments.output.open("w", buffering=1) as file:
        table = Table(file)
        ratios = {
            key: [table.add(one, times[one.name], peer_times.milliseconds(one.name)) for one in row]
            for key, row in series.items()
        }
    arguments.sizes.write_text(lu_sizes.plot(ratios))
    return not table.failed


def main() -> int:
    """Returns 1 if a result is wrong, cannot be had, or is below its target."""
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    filters, parts = arguments.filter, {}
    rows = read_cases(filters)
    cases = [case for case in rows if not case.name.startswith("survey")]
    if arguments.survey is not None:
        parts = survey.draw(arguments.survey, arguments.layouts or list(survey.LAYOUTS), filters)
        if not parts:
            types = ", ".join(survey.TYPES)
            parser.error(f"none of the survey matches {' or '.join(filters)}: it has {types}")
    elif arguments.layouts:
        parser.error("--layouts is for the survey: add --survey SEED")
    elif arguments.sizes:
        if not lu_sizes.series(filters):
            parser.error(f"the sweep has {' and '.join(lu_sizes.COLOURS)}, and no {filters[0]}")
    elif not rows:
        parser.error(f"no case in {TARGETS.name} matches {' or '.join(filters)}")
    elif not cases:
        parser.error("only the survey's rows match, and they need --survey SEED")

    matmul, permute = ours.figures(arguments.ours, "launch")
    if math.isnan(matmul):
        return 1
    if arguments.accuracy:
        load_peers()
        import accuracy

        return int(not accuracy.report(arguments.command))
    print(
        f"host time per launch: matmul {matmul:.1f} us, permute {permute:.1f} us"
        f" (limit {LAUNCH_LIMIT_MICROSECONDS})"
    )
    if arguments.sizes:
        return int(not run_sizes(arguments))
    if parts:
        return int(not run_survey(parts, arguments))
    if len(cases) < len(rows):
        print(f"skipping the survey's {len(rows) - len(cases)} rows: they need --survey SEED")
    return int(not run_cases(cases, arguments))


if __name__ == "__main__":
    sys.exit(main())
