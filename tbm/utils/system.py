"""CPU affinity and glibc allocator tuning.

By default glibc returns freed frames and tensors to the operating system, and the next allocation page-faults.
"""

import ctypes
import os
import platform

import numpy as np

_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3


def disable_heap_trimming() -> None:
    """Makes glibc retain freed memory. The setting is process-wide: call it only in processes that tbm starts."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)


def raise_mmap_threshold() -> None:
    """Raises glibc's dynamic mmap threshold without overriding a host application's `mallopt` settings.

    glibc retains twice the size of the largest freed block, up to 2 x 32 MB.
    """
    np.empty(31 << 20, np.uint8)


def get_usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
