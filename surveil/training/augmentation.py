"""The ways in which a camera changes a picture."""

import cv2
import numpy as np

_GREYS = np.arange(256) / 255


def similarity(centre: np.ndarray, target: np.ndarray, scale: tuple[float, float], roll: float) -> np.ndarray:
    """The 2 by 3 matrix that scales x and y and rolls by degrees about `centre`, and takes that to `target`."""
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    linear = np.array([[cos, -sin], [sin, cos]]) * scale
    return np.column_stack([linear, target - linear @ centre])


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The matrix takes a pixel's corner as its position, as boxes do; OpenCV takes its centre."""
    centred = matrix.copy()
    centred[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2
    return cv2.warpAffine(image, centred, size, borderMode=cv2.BORDER_REPLICATE)


def warp_boxes(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Upright boxes of the scaled size, around the moved centres."""
    size = boxes[..., 2:] * np.hypot(*matrix[:, :2])
    centre = (boxes[..., :2] + boxes[..., 2:] / 2) @ matrix[:, :2].T + matrix[:, 2]
    return np.concatenate([centre - size / 2, size], axis=-1)


def degrade(image: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Blur, light, noise and compression, each with a chance of about `share`."""
    blurred, relit, sidelit, noisy, compressed = rng.random(5) < np.multiply(share, (1, 1.5, 0.5, 0.7, 0.5))
    if blurred:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.2), sigmaY=rng.uniform(0.3, 1.0))
    if sidelit:
        light = np.exp(rng.normal(0, 0.35, (3, 3))).astype(np.float32)
        image = cv2.multiply(image, cv2.resize(light, image.shape[::-1]), dtype=cv2.CV_8U)
    if relit:
        gain = rng.uniform(0.25, 1.3)
        curve = 255 * gain * _GREYS ** np.exp(rng.normal(0, 0.3)) + rng.uniform(0, 0.6) ** 2 * 255 * (1 - min(gain, 1))
        image = cv2.LUT(image, curve.clip(0, 255).astype(np.uint8))
    if noisy:
        noise = rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0.5, 4))
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    if compressed:
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return image


def cut_off(image: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As if the frame ended near one side of the box, or a little inside it: the pyramid repeats the edge."""
    axis, far = rng.integers(2, size=2)
    inset = box[2 + axis] * rng.uniform(-0.15, 0.22)
    edge = int(box[axis] + box[2 + axis] - inset if far else box[axis] + inset)
    lines = np.arange(image.shape[1 - axis])
    lines = np.minimum(lines, edge) if far else np.maximum(lines, edge)
    return image.take(lines, axis=1 - axis, mode="clip")


def defocus(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Much more blur than `degrade` gives, as from motion or a face beyond the focus."""
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2.2), sigmaY=rng.uniform(0.8, 1.8))


def underexpose(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Much darker than `degrade` makes it: the shadows sink into black, and highlights may stay."""
    grey = np.clip(image.mean() / 255, 0.1, 0.9)
    curve = rng.uniform(6, 35) * (_GREYS / grey) ** rng.uniform(1.2, 3.5)
    noise = rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0, 2))
    return (curve[image] + noise).clip(0, 255).round().astype(np.uint8)
