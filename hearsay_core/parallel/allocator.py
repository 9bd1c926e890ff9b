"""Tune the allocator of a process that is HEARSAY's own: a command, or a kernel that it starts."""

import ctypes
import platform

# The numbers of mallopt's options, from glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_MEGABYTE = 2**20


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array's memory to the system.

    Getting it back for the next clip takes a sixth of an encoder's time.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
        mallopt(_M_TOP_PAD, 64 * _MEGABYTE)
        mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
