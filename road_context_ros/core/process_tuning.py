"""Settings for a process that is ours alone."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MEGABYTE = 2**20


def keep_blas_to_one_thread() -> None:
    """Call before importing NumPy, whose BLAS would start a spinning thread on every core."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def reuse_frame_memory() -> None:
    """glibc gives a large frame's pages back, and taking them again can cost more than a model."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)  # The most that it allows.
        mallopt(M_TRIM_THRESHOLD, 128 * MEGABYTE)
