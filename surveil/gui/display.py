"""Whether a window can be opened. This module does not import Qt."""

import os
import subprocess
import sys

_TRIAL = """
import contextlib
with contextlib.suppress(ImportError):
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from PyQt6.QtWidgets import QApplication
QApplication([])
"""


def has_display() -> bool:
    """Qt aborts its process when a display or a library is missing, so another process tries first."""
    if sys.platform in ("darwin", "win32"):
        return True
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return False
    try:
        return subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, timeout=20).returncode == 0
    except subprocess.TimeoutExpired:
        return False
