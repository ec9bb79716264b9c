"""Keeping freed memory, or giving it back. Only a process that pcstudio owns may keep it."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def reuse_freed_memory() -> None:
    """glibc gives each large block back to the system, and a training step then spends a sixth of its time on page
    faults."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_MMAP_MAX, 0), (_TRIM_THRESHOLD, 2**31 - 1), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(setting, value)


def release_freed_memory() -> None:
    """Many small objects leave freed memory behind that a large array cannot use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
