"""Having the C library give the memory of a picture back when it is freed.

glibc otherwise learns to keep such blocks, in a heap for each thread: the window's many threads then hold a dozen
unused pictures.
"""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3
PICTURE_BYTES = 400_000  # a colour plane of 1080p video is larger


def return_pictures() -> None:
    """It lasts for the rest of the process. Other C libraries need no telling."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, PICTURE_BYTES)
