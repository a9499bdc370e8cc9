"""Builds a file of kernels into a shared library with cargo, or finds it in the cache."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import _cache, _native

MANIFEST = """\
[workspace]

[package]
name = "{name}"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[dependencies]
inbounds-device = {{ path = "../sources/crates/device", features = ["ptx"] }}
inbounds-plugin.path = "../sources/crates/plugin"

[build-dependencies]
inbounds-ptx-build.path = "../sources/crates/ptx-build"

# The simulator is far slower unoptimised. An overflow wraps, as on the GPU.
[profile.dev]
opt-level = 2
debug = false
debug-assertions = false
incremental = false
strip = true
"""

BUILD_SCRIPT = """\
fn main() {
    println!("cargo::rustc-env=INBOUNDS_LISTS_KERNELS=1");
    inbounds_ptx_build::Builder::new("kernels.rs").build();
}
"""

ROOT = """\
extern crate inbounds_plugin as inbounds;
extern crate inbounds_plugin as inbounds_runtime;
pub mod kernels;
inbounds_plugin::export!();
"""

NO_RUST = """\
building kernels needs Rust, and there is no `cargo`. Install rustup from https://rustup.rs, and \
run `rustup component add rust-src`. Or load a file that `inbounds build` has made elsewhere"""


class BuildError(RuntimeError):
    """The kernels could not be built. It has the compiler's message, or says what to install."""

    __module__ = "inbounds"


def library_of(source: Path) -> bytes:
    """The shared library of the kernels in `source` and in the modules that it names."""
    source = source.resolve(strict=True)
    name = f"kernels_{_cache.digest(os.fsencode(source))[:16]}"
    try:
        record, _, library = (_cache.folder() / name / "built").read_bytes().partition(b"\n")
        if all(digest_of(file) == known for file, known in json.loads(record).items()):
            return library
    except FileNotFoundError:
        pass
    return build(source, name)


def digest_of(file: str | Path) -> str:
    """That of a file's contents."""
    return _cache.digest(Path(file).read_bytes())


def build(source: Path, name: str) -> bytes:
    """Builds the package `name`, and keeps the library with the digests of the user's files."""
    cargo = shutil.which("cargo") or shutil.which("cargo", path=Path.home() / ".cargo/bin")
    if cargo is None:
        raise BuildError(NO_RUST)
    package, target = _cache.folder() / name, _cache.folder() / "target"
    if not target.exists():
        print(
            f"inbounds: building {source}; the first build takes a minute or two", file=sys.stderr
        )
    write_package(source, name)
    # cargo goes by dates, and would miss an older file that has been put back.
    (package / "kernels.rs").touch()
    started = (package / "kernels.rs").stat().st_mtime_ns
    done = subprocess.run(
        [cargo, "build", "--quiet", "--message-format=json-render-diagnostics"],
        cwd=package,
        env=os.environ | {"CARGO_TARGET_DIR": str(target), "INBOUNDS_BUILD_ARCH": ""},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        report = re.sub(rf"(?m)^error: {name}@\S+: ?", "", done.stderr)
        raise BuildError(f"{source} cannot be built:\n{report.strip()}")
    messages = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    built = Path([message["filenames"][0] for message in messages if "filenames" in message][-1])
    library = built.read_bytes()

    rule = built.with_suffix(".d").read_text(encoding="utf-8").partition(": ")[2]
    paths = [Path(path.replace("\\ ", " ")) for path in re.findall(r"(?:\\ |\S)+", rule)]
    files = [path for path in paths if not path.is_relative_to(_cache.folder())]
    # A file that was saved during the build may be newer than the library.
    if not any(started < file.stat().st_mtime_ns <= built.stat().st_mtime_ns for file in files):
        record = json.dumps({str(file): digest_of(file) for file in [source, *files]})
        _cache.keep(f"{name}/built", record.encode() + b"\n" + library)
    return library


def write_package(source: Path, name: str) -> None:
    """Unpacks the sources of inbounds, and writes a package whose one module is `source`."""
    sources = dict(_native.sources())
    for path, data in sources.items():
        _cache.keep(f"sources/{path}", data)
    files = {
        "Cargo.toml": MANIFEST.format(name=name),
        "build.rs": BUILD_SCRIPT,
        "lib.rs": ROOT,
        "kernels.rs": f"#[path = {json.dumps(str(source), ensure_ascii=False)}]\npub mod user;\n",
    }
    for path, text in files.items():
        _cache.keep(f"{name}/{path}", text.encode())
    # cargo keeps these versions of the dependencies, and drops the rest.
    if not (_cache.folder() / name / "Cargo.lock").exists():
        _cache.keep(f"{name}/Cargo.lock", sources["Cargo.lock"])
