"""Runs our side of the benchmark, ``inbounds-bench``. Where that fails, it says why itself."""

import math
import os
import subprocess
from pathlib import Path

FAILED = (math.nan, math.nan)


def figures(program: Path, command: str) -> tuple[float, float]:
    """The two numbers that ``command`` prints, or ``FAILED``."""
    done = subprocess.run([program, command], stdout=subprocess.PIPE, text=True, check=False)
    return FAILED if done.returncode else read_line(done.stdout)


def read_line(line: str) -> tuple[float, float]:
    """The two numbers of a line, or ``FAILED``."""
    words = line.split()
    return FAILED if words == ["failed"] else (float(words[0]), float(words[1]))


def architecture(case: str) -> str:
    """The ``INBOUNDS_ARCH`` that a case's name ends in, or nothing."""
    last = case.split("-")[-1]
    return last if last.startswith("sm_") else ""


def times(program: Path, cases: list[str], *options: str) -> dict[str, tuple[float, float]]:
    """Each case's milliseconds and relative error, from one process for each architecture."""
    results = {}
    for forced in sorted(set(map(architecture, cases))):
        pending = [case for case in dict.fromkeys(cases) if architecture(case) == forced]
        environment = os.environ | ({"INBOUNDS_ARCH": forced} if forced else {})
        while pending:
            command = [str(program), "time", *options, *pending]
            done = subprocess.run(
                command, stdout=subprocess.PIPE, text=True, env=environment, check=False
            )
            for line in done.stdout.splitlines():
                results[pending.pop(0)] = read_line(line)
            if pending:
                # This case ended the process. The rest get a new one.
                results[pending.pop(0)] = FAILED
    return results
