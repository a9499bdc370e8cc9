"""`load`, `inbounds build`, and the package itself."""

import ast
import inspect
import os
from pathlib import Path

import numpy as np
import pytest
from support import KERNELS, needs_rust, python

import inbounds as ib

SOURCE = """use inbounds_runtime::kernel::prelude::*;
mod helper;

#[kernel(threads = 32)]
fn fill(out: TileMut<i32, Row>) {
    out.cells().for_each(|cell| cell.set(helper::VALUE));
}
"""


def filled(path):
    out = np.zeros(1, np.int32)
    ib.load(path).fill(out)
    return out[0]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "my é folder"
    folder.mkdir()
    (folder / "helper.rs").write_text("pub const VALUE: i32 = 1;")
    (folder / "my-kernels.rs").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder / "my-kernels.rs"


@needs_rust
def test_the_cache_needs_no_rust_and_sees_each_edit(source, monkeypatch):
    assert filled(source) == 1
    helper = source.with_name("helper.rs")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.setenv("HOME", str(source.parent))
        assert filled(source) == 1
        helper.write_text("pub const VALUE: i32 = 2;")
        os.utime(helper, (0, 0))
        with pytest.raises(ib.BuildError, match="Install rustup"):
            ib.load(source)
    assert filled(source) == 2


@needs_rust
def test_a_compiler_error_has_the_users_file_and_line(source):
    source.write_text(SOURCE.replace("helper::VALUE", "1.5"))
    with pytest.raises(ib.BuildError, match=r"(?s)mismatched types.*my-kernels.rs:6:"):
        ib.load(source)
    done = python("-m", "inbounds", "build", source, "-o", source.with_name("out"))
    assert done.returncode == 1 and "my-kernels.rs:6:" in done.stderr


@needs_rust
def test_a_built_file_is_loaded_only_whole_and_by_its_own_version(tmp_path):
    file = tmp_path / "kernels.built"
    assert python("-m", "inbounds", "build", KERNELS.with_suffix(".rs"), "-o", file).returncode == 0
    assert repr(ib.load(file)) == repr(ib.load(KERNELS))
    data = file.read_bytes()
    for changed, message in [
        (data.replace(b" 0.1.0+", b" 0.0.9+", 1), r"by inbounds 0.0.9\+.*this is 0.1.0\+"),
        (data[:-100], "damaged or cut short"),
        (b"", "neither a .rs file nor"),
    ]:
        file.write_bytes(changed)
        with pytest.raises(ValueError, match=message):
            ib.load(file)
    with pytest.raises(FileNotFoundError, match="absent.rs"):
        ib.load(tmp_path / "absent.rs")


def test_the_command_has_its_exit_statuses_and_the_import_needs_only_numpy():
    assert "within bounds" in python("-m", "inbounds", "matmul").stdout
    assert python("-m", "inbounds", "matmul", "--nonsense").returncode == 2
    assert python("-m", "inbounds", "copy", "absent.npy").returncode == 1
    program = "import sys, inbounds; print({'torch', 'cupy', 'dask'} & set(sys.modules))"
    assert python("-c", program).stdout == "set()\n"


def test_everything_has_a_docstring_and_the_stubs_have_the_real_parameters():
    assert all(getattr(ib, name).__doc__ for name in ib.__all__)
    stubs = ast.parse(Path(ib.__file__).with_name("_native.pyi").read_text()).body
    functions = {node.name: node.args for node in stubs if isinstance(node, ast.FunctionDef)}
    real = dict(inspect.getmembers(ib._native, inspect.isbuiltin))
    assert functions.keys() == real.keys()
    for name, given in functions.items():
        names = [argument.arg for argument in given.args + given.kwonlyargs]
        assert names == list(inspect.signature(real[name]).parameters)
