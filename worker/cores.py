"""How many cores this process can keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# By version: where the control groups are, and the files with a quota of CPU time and its period.
_VERSION_1 = "sys/fs/cgroup/cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us")
_VERSION_2 = "sys/fs/cgroup", ("cpu.max",)


def usable_cores(root: Path = Path("/")) -> int:
    """A container sees all of the machine's, and is throttled if it uses more than its limit."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([seen, *_limits(root)])


def _limits(root: Path) -> Iterator[int]:
    """Of this process's control group, and of each that holds it."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:  # not Linux
        return
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if controllers and "cpu" not in controllers.split(","):
            continue
        mount, files = _VERSION_1 if controllers else _VERSION_2
        group = Path(path.lstrip("/"))
        for folder in (root / mount / each for each in (group, *group.parents)):
            # A group with no limit lacks the files, or has "max" or -1 for its quota.
            with suppress(OSError, ValueError):
                quota, period = (int(n) for f in files for n in (folder / f).read_text().split())
                if quota > 0:
                    yield math.ceil(quota / period)
