"""Peak memory by the kernel's count, since tracemalloc does not see what compiled code takes."""

import ctypes
import gc
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

MIB = 2**20

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@contextmanager
def within_mib(bound, pid="self"):
    if pid == "self":
        # Or memory that earlier tests freed would be used again, unseen.
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak so far
    before = _peak_mib(pid)
    yield
    assert _peak_mib(pid) - before < bound


def _peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
