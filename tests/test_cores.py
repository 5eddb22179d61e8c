import os

import pytest

from worker.cores import usable_cores


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": f"{quota}\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (None, {}, 64),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/slice/unit", {"slice/cpu.max": "300 100", "slice/unit/cpu.max": "800 100"}, 3),
        # In a container, the group's own folder is mounted in place of the root.
        ("3:cpuset:/docker/1\n2:cpu,cpuacct:/docker/1\n0::/", version_1(400000), 4),
        ("1:cpu:/", version_1(-1), 64),
    ],
)
def test_a_cpu_limit_bounds_the_cores(monkeypatch, tmp_path, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
