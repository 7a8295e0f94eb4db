"""The real detector and default settings on the reference clips."""

import subprocess

import pytest

import surveil
from tests.servers import program


def total(path):
    return max(result.counts.total for result in surveil.watch(path))


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("corridor_1_person.mp4", 1),
        ("corridor_3_people.mp4", 3),
        ("masked_1_person.mp4", 1),
        ("empty_bottles.mp4", 0),
        ("empty_motorway.avi", 0),
        ("empty_tree.avi", 0),
    ],
)
def test_counts(shared, name, people):
    assert total(shared / "data/video" / name) == people


@pytest.mark.parametrize(("name", "people"), [("corridor_1_person.mp4", 1), ("corridor_3_people.mp4", 3)])
def test_counts_at_five_frames_a_second(shared, tmp_path, name, people):
    options = "-vf", "fps=5", "-preset", "ultrafast", tmp_path / name
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", shared / "data/video" / name, *options], check=True)
    assert total(tmp_path / name) == people
