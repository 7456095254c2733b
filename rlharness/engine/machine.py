"""The cores and memory that this process may use."""

import contextlib
import math
import os
from pathlib import Path

import psutil


def _container_limit(name: str) -> list[int]:
    """The numbers in a Linux control group's file, or none where there is no limit."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    return []


def available_cores() -> int:
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if quota := _container_limit("cpu.max"):
        limits.append(math.ceil(quota[0] / quota[1]))
    if (granted := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdigit():
        limits.append(int(granted))
    return max(1, min(limits))


def available_memory() -> int:
    return min([int(psutil.virtual_memory().available), *_container_limit("memory.max")])
