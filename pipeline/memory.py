"""Tunes memory for a process that makes and drops megabytes with every batch."""

import atexit
import ctypes
import gc
import platform
from typing import Final

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_KEPT_BYTES: Final = 64 << 20
_TABLE_BYTES: Final = 8 << 20  # a mapping of its own takes no memory until it is written
_OBJECTS_BETWEEN_COLLECTIONS: Final = 200_000  # more than a batch makes; few are ever in cycles


def tune_memory() -> None:
    """Call it first, since imports too make many objects."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or all would be scanned once more on the way out
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each batch's buffers go back to the system, and are faulted in anew.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _TABLE_BYTES)
        mallopt(_M_ARENA_MAX, 1)  # or each thread would keep its own


def settle_memory() -> None:
    """Call it once all is imported: what exists by then is never scanned again."""
    gc.collect()
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # what loading the kernels left behind
