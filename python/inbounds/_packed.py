"""A built file: one line that says what it is, and a shared library."""

import sysconfig

from ._cache import VERSION, digest

MARK = "inbounds-kernels"


def pack(library: bytes) -> bytes:
    """The file's contents."""
    return f"{MARK} {VERSION} {sysconfig.get_platform()} {digest(library)}\n".encode() + library


def unpack(name: str, data: bytes) -> bytes:
    """The library, if this package can load it."""
    line, _, library = data.partition(b"\n")
    mark, version, platform, expected = [*line.decode("latin-1").split(" "), "", "", ""][:4]
    if mark != MARK:
        raise ValueError(f"{name} is neither a .rs file nor one from `inbounds build`")
    if (version, platform) != (VERSION, sysconfig.get_platform()):
        raise ValueError(
            f"{name} was built by inbounds {version} for {platform}, and this is {VERSION} for "
            f"{sysconfig.get_platform()}: build it again from its source"
        )
    if digest(library) != expected:
        raise ValueError(f"{name} is damaged or cut short: copy it again")
    return library
