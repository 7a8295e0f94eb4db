"""Synthetic masks, scarves and sunglasses, drawn on a face's tile by its five points."""

import cv2
import numpy as np

_FINE = 4  # bits of sub-pixel position
_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 16, endpoint=False))


def cover(tile: np.ndarray, points: np.ndarray, occlusion: str, rng: np.random.Generator) -> np.ndarray:
    """The tile with its "lower" or "upper" face covered. Any other is returned as it is."""
    if occlusion not in ("lower", "upper") or np.isnan(points).any():
        return tile
    marks = points @ (1, 1j) - (0.5 + 0.5j)
    outlines = _mask(marks, rng) if occlusion == "lower" else _sunglasses(marks, rng)
    alpha = np.zeros_like(tile)
    corners = [np.round(np.c_[one.real, one.imag] * 2**_FINE).astype(np.int32) for one in outlines]
    for polygon in corners:
        cv2.fillPoly(alpha, [polygon], (255,), cv2.LINE_AA, _FINE)
    if occlusion == "lower":
        shade, opacity, ripple = rng.choice([rng.uniform(150, 250), rng.uniform(10, 220)]), 1.0, rng.uniform(2, 22)
    elif rng.random() < 0.7:
        shade, opacity, ripple = rng.uniform(0, 45), rng.uniform(0.7, 1), rng.uniform(2, 22)
    else:  # mirrors
        shade, opacity, ripple = rng.uniform(30, 190), 1.0, rng.uniform(10, 60)
    folds = rng.normal(0, ripple, rng.integers((4, 3), (28, 20))).astype(np.float32)
    light = cv2.GaussianBlur(tile, (0, 0), 4).astype(np.float32)
    cloth = (shade + cv2.resize(folds, tile.shape, interpolation=cv2.INTER_CUBIC)) * np.sqrt(light / (light.mean() + 1))
    weight = cv2.GaussianBlur(alpha, (3, 3), 0.5) * np.float32(opacity / 255)
    covered = (tile + weight * (cloth.clip(0, 255) - tile)).astype(np.uint8)
    if occlusion == "upper" and rng.random() < 0.5:
        framed = cv2.polylines(
            covered.copy(), corners, True, (rng.choice([10, 10, 90, 220]).item(),), 1, cv2.LINE_AA, _FINE
        )
        strength = rng.uniform(0.3, 1)
        covered = cv2.addWeighted(framed, strength, covered, 1 - strength, 0).astype(np.uint8)
    return covered


def wear_sunglasses(tiles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which faces seem to wear real ones: nearly all of a patch at each eye is far darker than the cheek below."""
    points = np.nan_to_num(points)
    eyes, down = points[:, :2], (points[:, 3:] - points[:, :2]).mean(axis=1, keepdims=True)
    across = eyes[:, 1:] - eyes[:, :1]

    def greys(shifts: tuple[float, ...], drops: tuple[float, ...]) -> np.ndarray:
        places = np.stack([eyes + shift * across + drop * down for shift in shifts for drop in drops])
        x, y = np.moveaxis(places.astype(int).clip(0, tiles.shape[1] - 1), -1, 0)
        return tiles[np.arange(len(tiles))[:, None], y, x].astype(float)

    lenses = np.sort(greys((-0.2, 0, 0.2), (0, 0.12, 0.24)), axis=0)[-2]
    return (lenses + 10 < 0.68 * np.median(greys((-0.1, 0.1), (0.55, 0.7)), axis=0)).all(axis=1)


def _mask(marks: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Points are complex numbers; shapes are in lengths of the line from the eyes to the mouth."""
    eyes, down = marks[:2].mean(), marks[3:].mean() - marks[:2].mean()
    across = down * -1j
    nose = ((marks[2] - eyes) / across).real
    is_scarf = rng.random() < 0.3
    half, chin = (
        (rng.uniform(1.1, 1.6), rng.uniform(2.2, 3)) if is_scarf else (rng.uniform(0.9, 1.1), rng.uniform(1.5, 1.8))
    )
    top = rng.uniform(0.12, 0.45) if rng.random() < 0.8 else rng.uniform(0.45, 0.7)
    left, right, side = -half - 1.3 * nose, half - 1.3 * nose, top + rng.uniform(0.05, 0.3)
    jaw = 1.1 if is_scarf else 0.65
    xs = np.array([left, nose * 0.6, right, right * 0.95, right * jaw, nose * 0.3, left * jaw, left * 0.95])
    ys = np.array([side, top, side, 1, chin - 0.2, chin, chin - 0.2, 1])
    return [eyes + (xs + rng.normal(0, 0.04, 8)) * across + (ys + rng.normal(0, 0.04, 8)) * down]


def _sunglasses(marks: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Two lenses, a bridge and an arm. As a face turns, the nearer lens keeps its width and its arm shows."""
    across, down = marks[1] - marks[0], marks[3:].mean() - marks[:2].mean()
    width, height, squareness = rng.uniform(0.36, 0.52), rng.uniform(0.22, 0.48), rng.uniform(0.55, 1)
    xs, ys = (np.sign(part) * np.abs(part) ** squareness for part in (_CIRCLE.real, _CIRCLE.imag))
    xs, ys = xs * width, (ys * height + rng.uniform(0, 0.14)) * down
    nose = ((marks[2] - marks[:2].mean()) / (down * -1j)).real
    near, outwards = (marks[0], down * 1j) if nose > 0 else (marks[1], down * -1j)
    far, apart = marks[:2].sum() - near, across * np.copysign(1, nose)
    full = (outwards - apart) / 2
    band = (np.array([0, 0, 1, 1]) * rng.uniform(0.02, 0.12) - 0.12) * down
    ends = np.array([near + (0.5 + min(2 * abs(nose), 1)) * outwards, far + 0.5 * apart])
    return [
        near + (xs + 0.04) * full + 0.5 * (full + apart) * width + ys,
        far + (xs + 0.04) * apart + ys,
        ends[[0, 1, 1, 0]] + band,
    ]
