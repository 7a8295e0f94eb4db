"""A labelled set to measure on: still pictures, or the frames of a sequence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from surveil.datasets.formats import read_labels
from surveil.datasets.labels import LabelledImage
from surveil.datasets.mot import read_mot
from surveil.errors import InputError
from surveil.images import read_image


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """read: gives the grey pictures at some rising indices. video: where the frames are, for a sequence."""

    name: str
    labels: Sequence[LabelledImage]
    read: Callable[[Sequence[int]], Iterable[np.ndarray]]
    video: Path | None = None

    @classmethod
    def of_pictures(cls, name: str, path: Path) -> Self:
        labels = read_labels(path)
        if missing := [image.path for image in labels if not image.path.is_file()]:
            raise InputError(f"{path}: the picture {missing[0]} is missing ({len(missing)} of {len(labels)} are)")
        return cls(name, labels, lambda indices: (read_image(labels[index].path) for index in indices))

    @classmethod
    def of_sequence(
        cls, name: str, path: Path, video: Path, frames: Callable[[], Iterable[Callable[[], np.ndarray]]]
    ) -> Self:
        """From MOTChallenge ground truth. `frames` starts the video afresh; calling a frame gives its pixels."""
        truth, count = read_mot(path), sum(1 for _ in frames())
        if truth and max(truth) >= count:
            raise InputError(f"{path}: labels frame {max(truth) + 1}, but {video} has {count}")

        def read(indices: Sequence[int]) -> Iterator[np.ndarray]:
            wanted = set(indices)
            return (frame() for index, frame in enumerate(frames()) if index in wanted)

        return cls(name, [LabelledImage.of(video, truth.get(index, [])) for index in range(count)], read, video)

    def __len__(self) -> int:
        return len(self.labels)

    def pictures(self) -> Iterable[np.ndarray]:
        return self.read(range(len(self)))

    def part(self, indices: Sequence[int]) -> Self:
        """The pictures at some rising indices."""
        return replace(
            self, labels=[self.labels[i] for i in indices], read=lambda rows: self.read([indices[i] for i in rows])
        )

    def ignoring_below(self, width: float) -> Self:
        labels = [replace(image, ignored=image.ignored | (image.boxes[:, 2] < width)) for image in self.labels]
        return replace(self, labels=labels)

    def title(self, index: int) -> str:
        return f"frame {index + 1}" if self.video else self.labels[index].path.name
