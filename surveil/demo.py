"""A synthetic shop entrance, drawn from two public-domain portraits (see assets/demo)."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from surveil.resources import ASSETS

WIDTH, HEIGHT, FPS, SECONDS = 800, 450, 25, 18
FACE_WIDTH, FACE_X, FACE_Y = 96, 128, 136  # in a figure's sprite
CREDIT = "A synthetic scene, from public-domain portraits of Eileen Collins (NASA) and Grace Hopper (US Navy)."
LAYOUT = {
    "lines": [{"name": "entrance", "points": [[0.22, 0.36], [0.78, 0.36]]}],
    "zones": [{"name": "till", "points": [[0.72, 0.42], [0.97, 0.42], [0.97, 0.8], [0.72, 0.8]]}],
}


class Walker(NamedTuple):
    """`path` is rows of time, the face's centre x and y, and its width. `wears` is "", "scarf" or "sunglasses"."""

    head: str
    wears: str
    coat: tuple[int, int, int]
    path: tuple[tuple[float, float, float, float], ...]


CAST = (
    Walker("collins", "", (60, 110, 200), (
        (0.2, 390, 105, 36), (3, 470, 235, 62), (4.5, 670, 255, 68), (7, 674, 255, 68), (8.6, 900, 280, 74))),
    Walker("hopper", "", (110, 60, 40), ((3.6, 410, 105, 36), (6.6, 330, 240, 64), (9.6, -100, 280, 76))),
    Walker("collins", "scarf", (80, 110, 60), ((7.8, 395, 105, 38), (11, 440, 245, 66), (14.2, 900, 265, 76))),
    Walker("collins", "sunglasses", (120, 70, 120), (
        (12.4, -100, 275, 76), (15, 300, 240, 64), (17.6, 400, 100, 38))),
)  # fmt: skip


@cache
def _figure(head: str, wears: str, coat: tuple[int, int, int]) -> np.ndarray:
    """A person as BGRA, with the colours multiplied by alpha."""
    sprite = np.zeros((720, 256, 4), np.uint8)
    body, shade = (*coat, 255), (*(int(c * 0.75) for c in coat), 255)
    for x in 92, 164:
        cv2.line(sprite, (x, 480), (x, 686), (62, 52, 48, 255), 62, cv2.LINE_AA)
    for shoulder, hand in (44, 24), (212, 232):
        cv2.line(sprite, (shoulder, 245), (hand, 450), shade, 44, cv2.LINE_AA)
    cv2.ellipse(sprite, (128, 256), (92, 66), 0, 180, 360, body, -1, cv2.LINE_AA)
    cv2.rectangle(sprite, (46, 254), (210, 490), body, -1)
    cv2.line(sprite, (128, 210), (128, 490), shade, 3, cv2.LINE_AA)
    portrait = cv2.imdecode(np.fromfile(ASSETS / "demo" / f"{head}.png", np.uint8), cv2.IMREAD_UNCHANGED)
    assert portrait is not None
    _paste(sprite, cv2.cvtColor(portrait, cv2.COLOR_RGBA2mRGBA), 32, 0)
    if wears == "scarf":
        outline = np.array(
            [(76, 146), (128, 139), (180, 146), (176, 190), (184, 222), (128, 236), (72, 222), (80, 190)]
        )
        cv2.fillPoly(sprite, [outline], (120, 170, 205, 255), cv2.LINE_AA)
        for y in 150, 174, 198:
            cv2.ellipse(sprite, (128, y), (48, 14), 0, 10, 170, (100, 148, 182, 255), 3, cv2.LINE_AA)
    elif wears == "sunglasses":
        cv2.line(sprite, (80, 108), (176, 110), (20, 20, 20, 255), 4, cv2.LINE_AA)
        for x, y in (106, 116), (152, 118):
            cv2.ellipse(sprite, (x, y), (20, 14), 0, 0, 360, (28, 24, 22, 255), -1, cv2.LINE_AA)
    return sprite


def _paste(picture: np.ndarray, sprite: np.ndarray, x: int, y: int) -> None:
    under = picture[max(y, 0) : max(y + sprite.shape[0], 0), max(x, 0) : max(x + sprite.shape[1], 0)]
    if under.size:
        over = sprite[max(-y, 0) :, max(-x, 0) :][: under.shape[0], : under.shape[1]]
        clear = cv2.merge([255 - over[..., 3]] * under.shape[2])
        under[:] = cv2.add(cv2.multiply(under, clear, scale=1 / 255), over[..., : under.shape[2]])


@cache
def _room() -> np.ndarray:
    room = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    room[:290] = np.linspace((206, 218, 226), (178, 192, 203), 290)[:, None]
    room[290:] = np.linspace((128, 146, 166), (96, 114, 138), HEIGHT - 290)[:, None]
    for x in range(-1600, 2401, 200):
        cv2.line(room, (400 + (x - 400) * 2 // 5, 290), (x, HEIGHT), (92, 108, 128), 1, cv2.LINE_AA)
    cv2.rectangle(room, (0, 282), (WIDTH, 292), (228, 232, 236), -1)
    for left, top, right, bottom in (330, 40, 470, 290), (560, 60, 750, 190):
        cv2.rectangle(room, (left, top), (right, bottom), (238, 226, 206), -1)
        cv2.rectangle(room, (left, top), (right, bottom), (84, 92, 104), 7)
    cv2.rectangle(room, (96, 52), (204, 172), (232, 236, 238), -1)
    poster = cv2.resize(_figure(*CAST[1][:3])[:280], (108, 118), interpolation=cv2.INTER_AREA)
    _paste(room, poster, 96, 54)
    cv2.rectangle(room, (94, 50), (206, 174), (50, 70, 96), 4)
    return room


def draw(time: float, cast: Sequence[Walker] = CAST) -> np.ndarray:
    """The scene at a moment, in BGR. The face on the wall is a poster."""
    picture = _room().copy()
    placed = []
    for walker in cast:
        times, *columns = np.array(walker.path).T
        if times[0] <= time <= times[-1]:
            x, y, width = (float(np.interp(time, times, column)) for column in columns)
            fade = min(1.0, (time - times[0]) / 0.3, (times[-1] - time) / 0.3)
            placed.append((width, x, y + 0.03 * width * np.sin(9 * time), fade, walker))
    for width, x, y, fade, walker in sorted(placed):
        scale = width / FACE_WIDTH
        sprite = cv2.resize(_figure(*walker[:3]), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        _paste(picture, cv2.convertScaleAbs(sprite, alpha=fade), round(x - FACE_X * scale), round(y - FACE_Y * scale))
    return picture


def write_video(path: Path, cast: Sequence[Walker] = CAST, seconds: float = SECONDS, fps: int = FPS) -> None:
    """The scene as H.264, with a keyframe every second."""
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "20", "g": str(fps)})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for index in range(round(seconds * fps)):
            planes = np.asarray(cv2.cvtColor(draw(index / fps, cast), cv2.COLOR_BGR2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
