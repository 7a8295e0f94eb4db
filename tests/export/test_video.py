import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from surveil.config import Config
from surveil.errors import InputError
from surveil.export.footage import Cut
from surveil.export.logged import read_visit
from surveil.export.painting import VISIT
from surveil.export.video import export_video
from surveil.monitor.settings import CaptureSettings, Layout
from surveil.monitor.video import VideoReader
from tests.scanning.footage import record, scan
from tests.scenes import LINE, SquareDetector, faces_at, scan_of, session_for, together, walk, write_video
from tests.servers import program

WALKER = walk((0.5, 40, 60), (3.5, 280, 180))


def export(video, out, config=None, detector=None, **options):
    cuts = [Cut(video)] if isinstance(video, Path) else video
    export_video(cuts, out, config or Config(), detector=detector or SquareDetector(), **options)
    return read(out)


def read(path):
    with VideoReader(path, "export", CaptureSettings()) as reader:
        return [(frame.time, frame.colour()) for frame in reader.frames()]


def detail(picture, x, y):
    """Of the fine pattern within a square face: about 20 when it is sharp."""
    face = picture[round(y) - 16 : round(y) + 16, round(x) - 16 : round(x) + 16, 1].astype(np.float32)
    return (face - cv2.GaussianBlur(face, (0, 0), 3))[4:-4, 4:-4].std()


def sharp_faces(frames, script):
    return [round(time, 2) for time, picture in frames for x, y in script(time) if detail(picture, x, y) > 4]


def has_colour(picture, colour):
    return (np.abs(picture.astype(int) - colour).max(axis=2) < 40).sum() > 50


def sound(path):
    """When the sound begins and ends, and when it is first loud, from the first picture."""
    with av.open(str(path)) as container:
        origin = next(container.decode(video=0)).time
    with av.open(str(path)) as container:
        pieces = [(f.time - origin, np.abs(f.to_ndarray()).max()) for f in container.decode(audio=0)]
    loudest = max(level for _, level in pieces)
    return pieces[0][0], pieces[-1][0], next(time for time, level in pieces if level > loudest / 2)


class Blinking(SquareDetector):
    """Finds a face only where `sees(x)`, and with the given score."""

    def __init__(self, sees, score=0.95):
        super().__init__()
        self.sees, self.score = sees, score

    def scan(self, image, regions=None):
        centres = super().scan(image).faces.boxes[:, :2] + 20
        return scan_of(faces_at([(x, y, self.score) for x, y in centres if self.sees(x)]))


def test_blur_comes_early_stays_late_and_bridges_missed_frames(tmp_path):
    video = write_video(tmp_path / "a.mp4", WALKER, 4)
    assert len(sharp_faces(read(video), WALKER)) == 75
    detector = Blinking(lambda x: 80 < x < 110 or 220 < x < 245)
    frames = export(video, tmp_path / "b.mp4", detector=detector, blur=True)
    assert len(frames) == 100 and not sharp_faces(frames, WALKER)


def test_blur_covers_weak_brief_still_and_masked_faces_and_no_more(tmp_path):
    script = together(walk((0, 60, 60), (3, 60, 60)), walk((1, 160, 180), (1.03, 160, 180)))
    video = write_video(tmp_path / "a.mp4", lambda t: [*script(t), (270, 60)], 3)
    config = Config.parse({"masks": [[[0, 0], [0.4, 0], [0.4, 1], [0, 1]]]})
    frames = export(video, tmp_path / "b.mp4", config, Blinking(lambda x: x < 200, 0.2), blur=True, layout=config)
    assert not sharp_faces(frames, script) and len(sharp_faces(frames, lambda t: [(270, 60)])) == 75


def test_a_blurred_excerpt_knows_of_faces_just_outside_it(tmp_path):
    video = write_video(tmp_path / "a.mp4", WALKER, 4)
    frames = export([Cut(video, 2, 2.4, -2)], tmp_path / "b.mkv", detector=Blinking(lambda x: x < 150), blur=True)
    assert len(frames) == 10 and not sharp_faces(frames, lambda t: WALKER(t + 2))


def test_overlays_mark_a_visit_from_its_first_frame_and_timestamps_stay(tmp_path):
    stamps = np.cumsum([0, *np.random.default_rng(0).choice([20, 40, 110], 70)]).tolist()
    video = write_video(tmp_path / "a.mkv", WALKER, stamps=stamps)
    frames = export(video, tmp_path / "b.mp4", layout=Layout.parse({"lines": [LINE]}))
    assert [round(1000 * time) for time, _ in frames] == stamps
    assert [has_colour(picture, VISIT) for _, picture in frames] == [bool(WALKER(time)) for time, _ in frames]


def test_a_rotated_video_is_written_upright(tmp_path):
    video = write_video(tmp_path / "a.mp4", WALKER, 1, rotation=90)
    (_, written), (_, original) = export(video, tmp_path / "b.mov")[-1], read(video)[-1]
    assert written.shape == (320, 240, 3) and np.abs(written.astype(int) - original).mean() < 2


@pytest.mark.parametrize("suffix, codec", [("mp4", "aac"), ("ts", "aac"), ("mkv", "pcm_mulaw")])
def test_sound_stays_in_step(tmp_path, video, suffix, codec):
    source = tmp_path / f"a.{suffix}"
    beep = "-f", "lavfi", "-i", "aevalsrc=0.5*sin(3000*t)*gt(t\\,2):s=16000:d=4.4"
    command = "-v", "error", "-i", video, *beep, "-c:v", "copy", "-c:a", codec, source
    subprocess.run([program("ffmpeg"), *command], check=True)
    export(source, tmp_path / "whole.mp4")
    assert sound(tmp_path / "whole.mp4") == pytest.approx(sound(source), abs=0.1)
    export([Cut(source, 1.2, 3, -1.2)], tmp_path / "part.mkv")
    assert sound(tmp_path / "part.mkv") == pytest.approx((0, 1.8, 0.8), abs=0.13)
    export([Cut(source, 0, 1), Cut(source, 1, 3)], tmp_path / "joined.mp4")
    assert sound(tmp_path / "joined.mp4") == pytest.approx((0, 3, 2), abs=0.13)


def test_the_clip_of_a_visit_goes_on_into_the_next_file(tmp_path):
    script = together(walk((4, 60, 30), (8, 60, 210)), walk((5, 260, 210), (7, 260, 30)))
    scan(tmp_path / "a.db", *(record(tmp_path / "door", script, start, start + 6) for start in (0, 6)))
    visit = read_visit(tmp_path / "a.db", 1, margin=1)
    frames = export(visit.cuts, tmp_path / "b.mp4", detector=object(), layout=Layout(), visits=visit.paths)
    assert [round(time, 2) for time, _ in frames] == [n / 10 for n in range(61)]
    assert [has_colour(picture[:200, :160], VISIT) for _, picture in frames[:45]] == [False] * 10 + [True] * 35
    assert not any(has_colour(picture[:, 160:], VISIT) for _, picture in frames)


def test_a_visit_whose_recording_is_gone_comes_from_the_logs_clip(tmp_path):
    video, db = write_video(tmp_path / "a.mp4", WALKER, 4), tmp_path / "a.db"
    list(session_for(video, log={"db": db, "clips": True, "min_free_megabytes": 0}).results())
    video.unlink()
    [cut] = read_visit(db, 1, 1).cuts
    assert len(export([cut], tmp_path / "b.mp4")) > 75
    cut.path.unlink()
    with pytest.raises(InputError, match="its video is no longer at"):
        read_visit(db, 1, 1)


def test_a_failure_leaves_the_old_file_and_no_other(tmp_path, video):
    (out := tmp_path / "b.mp4").write_text("old")

    def fail(stage, done, total):
        assert list(tmp_path.iterdir()) == [out]
        if done > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(video, out, blur=True, progress=fail)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"
