"""Where the shipped models and demo material are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel holds the assets inside the package; a checkout holds them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
