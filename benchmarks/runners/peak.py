"""A process's peak memory, on Linux or macOS."""

import resource
import sys
from pathlib import Path


def peak_megabytes() -> float:
    """In millions of bytes. Linux's getrusage would start from the parent's peak."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e6
