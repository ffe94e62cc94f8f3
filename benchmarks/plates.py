"""Drawn plates of colonies that touch, under uneven light and with a pen stroke."""

import numpy as np
from scipy import ndimage, special

TOUCHING = 0.4
"""The share of colonies that are put against an earlier one."""
DEEPEST = 0.25
"""The most that two colonies overlap by, in radii of the smaller."""


def plate(seed: int, side: int = 384) -> tuple[np.ndarray, np.ndarray]:
    """An 8-bit image and its labels. Size, crowding, polarity and noise all vary with the seed."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((side, side), dtype=np.float32)
    stroke = _distance_to_stroke(rng, side) - rng.uniform(1.5, 4)
    colonies = _colonies(rng, stroke)
    heights, depths = np.zeros(x.shape), np.zeros(x.shape)
    labels, blur, dome = np.zeros(x.shape, np.uint16), rng.uniform(0.6, 1.3), rng.uniform(0, 0.5)
    for label, (a, b, radius) in enumerate(colonies, 1):
        near = tuple(slice(max(0, int(c - radius - 6)), int(c + radius + 7)) for c in (b, a))
        depth = radius - np.hypot(x[near] - a, y[near] - b)
        height = special.ndtr(depth / blur) * (1 - dome * np.minimum(1 - depth / radius, 1) ** 2)
        heights[near] = np.maximum(heights[near], height * rng.uniform(0.85, 1))
        labels[near][depth > depths[near]] = label
        depths[near] = np.maximum(depths[near], depth)
    contrast = rng.uniform(30, 90)
    clean = 200 - contrast * heights if seed % 2 else 110 + contrast * heights
    clean *= 1 - rng.uniform(0.6, 0.9) * special.ndtr(-stroke / blur)
    a, b = rng.uniform(0, side, 2)
    clean *= 1 - rng.uniform(0.3, 0.6) * ((x - a) ** 2 + (y - b) ** 2) / (1.5 * side**2)
    grain = ndimage.gaussian_filter(rng.normal(size=x.shape), rng.uniform(0, 1))
    noisy = clean + rng.uniform(1, 3) * grain / grain.std()
    return noisy.round().clip(0, 255).astype(np.uint8), labels


def _distance_to_stroke(rng: np.random.Generator, side: int) -> np.ndarray:
    turns = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.02, side))
    path = rng.uniform(0.3, 0.7, 2) * side + 0.5 * np.cumsum([np.cos(turns), np.sin(turns)], 1).T
    is_clear = np.ones((side, side), bool)
    is_clear[*path[((path > 0) & (path < side - 1)).all(axis=1)].round().astype(int).T] = False
    return ndimage.distance_transform_edt(is_clear)


def _colonies(rng: np.random.Generator, stroke: np.ndarray) -> np.ndarray:
    """Rows of x, y and radius. A colony may touch the stroke, but is not hidden by it."""
    side, typical, spread = len(stroke), rng.uniform(5, 14), rng.uniform(0, 0.25)
    count = round(rng.uniform(0.08, 0.3) * side**2 / (np.pi * typical**2))
    placed = np.empty((0, 3))
    while len(placed) < count:
        radius = max(3, typical * np.exp(spread * rng.normal()))
        centre = rng.uniform(0, side, 2)
        if len(placed) and rng.random() < TOUCHING:
            *other, reach = rng.choice(placed)
            apart = reach + radius - rng.uniform(0, DEEPEST) * min(reach, radius)
            angle = rng.uniform(0, 2 * np.pi)
            centre = other + apart * np.array([np.cos(angle), np.sin(angle)])
        overlaps = placed[:, 2] + radius - np.hypot(*(placed[:, :2] - centre).T)
        if (
            (centre >= 0).all()
            and (centre < side - 1).all()
            and stroke[int(centre[1]), int(centre[0])] > radius
            and (overlaps <= DEEPEST * np.minimum(placed[:, 2], radius)).all()
        ):
            placed = np.vstack([placed, [*centre, radius]])
    return placed
