"""Memory settings for the processes that are ours alone. The Python interface changes none."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def reuse_freed_memory() -> None:
    """glibc hands each large array back, and faulting in the next can take half of a CPU step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
        mallopt(_M_ARENA_MAX, 1)  # so that one thread can use what another has freed


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For large imports: searching their objects for garbage, then and at exit, finds none."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
