"""Knowing a recording again by its content, under any name."""

import hashlib
from pathlib import Path

from surveil.images import find_images

BLOCK, BLOCKS = 16384, 32  # what is read of a file to know it again


def digest(path: Path, size: int) -> str:
    """Of blocks throughout the first `size` bytes. The header's follows a colon, since finishing a file changes it."""
    head, body = hashlib.sha256(), hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        head.update(file.read(min(BLOCK, size)))
        stride = max(BLOCK, size // BLOCKS)
        for start in [*range(BLOCK, size, stride), max(BLOCK, size - BLOCK)]:
            file.seek(start)
            body.update(file.read(max(0, min(BLOCK, size - start))))
    return f"{body.hexdigest()[:32]}:{head.hexdigest()[:32]}"


def recognise(address: str) -> str | None:
    """The digest of the file or the folder of pictures at an address; None for anything else."""
    path = Path(address)
    try:
        if path.is_dir():
            pictures = [(picture.relative_to(path).parts, picture.stat()) for picture in find_images(path)]
            facts = [(name, status.st_size, status.st_mtime_ns) for name, status in pictures]
            return hashlib.sha256(ascii(facts).encode()).hexdigest()
        return digest(path, path.stat().st_size) if path.is_file() else None
    except OSError:
        return None
