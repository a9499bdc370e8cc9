"""The ``inbounds`` command, with ``build`` for a file of kernels."""

import argparse
import signal
import sys
from pathlib import Path

from . import _cache, _native, _packed, _toolchain


def build(arguments: list[str]) -> int:
    """``inbounds build``."""
    summary = "Build kernels into a file that inbounds.load takes on a machine without Rust."
    parser = argparse.ArgumentParser(prog="inbounds build", description=summary)
    parser.add_argument("source", type=Path, metavar="KERNELS.rs")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
    given = parser.parse_args(arguments)
    if given.source.suffix != ".rs" or given.output.suffix == ".rs":
        parser.error("the source's name must end in .rs, and the output's must not")
    try:
        _cache.write(given.output, _packed.pack(_toolchain.library_of(given.source)))
    except (_toolchain.BuildError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def main() -> int:
    """Returns the exit status."""
    if sys.argv[1:2] == ["build"]:
        return build(sys.argv[2:])
    if sys.argv[1:] in (["-h"], ["--help"], ["help"]):
        print("For Python's own kernels there is also: inbounds build --help\n", flush=True)
    # Python's handler would run only once the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["inbounds", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
