"""The folder that holds builds and loaded libraries."""

import hashlib
import os
import uuid
from pathlib import Path

from . import _native

VERSION = f"{_native.VERSION}+{_native.FINGERPRINT}"


def folder() -> Path:
    """That of this version. Anything in it may be deleted between builds."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    root = Path(os.environ.get("INBOUNDS_CACHE") or caches / "inbounds")
    return root.expanduser().absolute() / VERSION


def digest(data: bytes) -> str:
    """A name for `data`."""
    return hashlib.sha256(data).hexdigest()


def write(path: Path, data: bytes) -> None:
    """Gives the file these contents, all at once. One that has them stays, with its date."""
    if path.is_file() and path.read_bytes() == data:
        return
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def keep(name: str, data: bytes) -> Path:
    """Writes a file in the folder."""
    path = folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    write(path, data)
    return path
