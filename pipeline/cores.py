"""How many cores this process may use."""

import math
import os
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Containers and batch systems limit CPU time, not affinity: "QUOTA PERIOD" in cgroup v2, two files in v1.
    own = Path(_read(Path("/proc/self/cgroup")).rpartition("0::/")[2].strip())
    limits = [_read(_CGROUPS / group / "cpu.max") for group in (own, *own.parents)]
    limits.append(_read(_CGROUPS / "cpu/cpu.cfs_quota_us") + _read(_CGROUPS / "cpu/cpu.cfs_period_us"))
    for quota, period in (limit.split() for limit in limits if len(limit.split()) == 2):
        if quota.isdigit():
            cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
