"""A network namespace that holds nothing but loopback."""

import ctypes
import os
import socket
import struct
import sys
from pathlib import Path

import pytest

_NEW_NET, _NEW_USER = 0x40000000, 0x10000000
_SET_FLAGS, _UP = 0x8914, 0x1


def is_offline():
    return [name for _, name in socket.if_nameindex()] in (["lo"], ["loopback_1"])  # or Wine's


def needs(missing):
    """Skip a test whose tools are missing, for the reason given. In CI, fail it."""
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)


def go_offline():
    """Move this process and its future children there, where Linux permits. Call it first."""
    if sys.platform != "linux" or is_offline():
        return
    import fcntl

    uid, gid = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(_NEW_NET | (_NEW_USER if uid else 0)) != 0:
        return
    if uid:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    with socket.socket() as probe:
        fcntl.ioctl(probe, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
