"""Drawn parts and trays of them, with their true poses. The tests use these too."""

from typing import NamedTuple

import numpy as np
import sureline as sl
from numpy.typing import NDArray
from scipy import ndimage

type Floats = NDArray[np.float64]
type Part = list[Floats]
"""An outline and its holes, about the origin."""

BLUR = 0.8
GROUND = 60


def ring(radius: float | Floats, x: float = 0, y: float = 0, sides: int = 96) -> Floats:
    angles = 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def _corners(*xy: float) -> Floats:
    return np.reshape(xy, (-1, 2)).astype(float)


def _wire(half_width: float) -> Floats:
    """A paper clip: straights joined by half turns."""
    turns = [(32, 0, 9, -1), (-36, -2, 11, 1), (40, 1, 14, -1)]
    half = np.linspace(0, np.pi, 24)
    bends = [x + 1j * y + r * np.exp(1j * (half + side * np.pi / 2)) for x, y, r, side in turns]
    path = np.concatenate([[-12 - 9j], *bends, [-20 + 15j]])
    steps = np.diff(path) / np.abs(np.diff(path))
    tangents = np.concatenate([steps[:1], steps[:-1] + steps[1:], steps[-1:]])
    side = half_width * 1j * tangents / np.abs(tangents)
    outline = np.concatenate([path + side, (path - side)[::-1]])
    return np.column_stack([outline.real, outline.imag])


_TURN = 2 * np.pi * np.arange(240) / 240
PARTS: dict[str, Part] = {
    "bracket": [
        _corners(-45, -30, 45, -30, 45, -8, -12, -8, -20, 0, -20, 38, -45, 38),
        ring(5, 30, -19),
        ring(6, -32, 22),
    ],
    "ell": [_corners(-35, -25, 40, -25, 40, -3, -10, -3, -10, 35, -35, 35)],
    "cam": [ring(34 + 7 * np.cos(2 * _TURN) + 5 * np.sin(3 * _TURN + 1), sides=240), ring(7, 9, 4)],
    "clip": [_wire(1.3)],
    "gear": [
        ring(36 + 4 * np.clip(2 * np.sin(12 * _TURN), -1, 1), sides=240),
        _corners(-9, -9, 9, -9, 9, -3, 16, -3, 16, 3, 9, 3, 9, 9, -9, 9),
    ],
}
SYMMETRIC: dict[str, Part] = {
    "disc": [ring(28)],
    "square": [_corners(-25, -25, 25, -25, 25, 25, -25, 25)],
    "nut": [ring(32, sides=6), ring(14)],
}


def pose(x: float, y: float, angle: float, scale: float = 1, tilt: float = 1) -> Floats:
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]) @ np.diag([1, 1 / tilt, 1])


def coverage(part: Part, matrix: Floats, shape: tuple[int, int]) -> Floats:
    """The share of each pixel that a part covers, blurred exactly."""
    rings = [each @ matrix[:2, :2].T + matrix[:2, 2] for each in part]
    low = np.clip(np.floor(rings[0].min(axis=0)) - 5, 0, np.subtract(shape[::-1], 1)).astype(int)
    high = np.clip(np.ceil(rings[0].max(axis=0)) + 5, low + 1, shape[::-1]).astype(int)
    polygons = [
        sl.scenes.Polygon(each - low, contrast=-1 if is_hole else 1, blur=BLUR)
        for is_hole, each in enumerate(rings)
    ]
    share = np.zeros(shape)
    window = sl.scenes.Scene(tuple(high - low)[::-1], polygons, background=0)
    share[low[1] : high[1], low[0] : high[0]] = window.clean
    return share


def template(part: Part, margin: int = 8) -> Floats:
    """The part, with its origin at the middle of the picture."""
    half = int(np.abs(part[0]).max()) + margin
    return GROUND + 120 * coverage(part, pose(half, half, 0), (2 * half + 1, 2 * half + 1))


class Tray(NamedTuple):
    image: NDArray[np.uint8]
    poses: list[Floats]
    visible: list[float]
    """The share of each part's outline that shows, or of its area if that is less."""


def tray(
    part: Part,
    seed: int,
    *,
    count: int = 10,
    shape: tuple[int, int] = (480, 640),
    scales: tuple[float, float] = (1, 1),
    tilt: float = 1,
    ground: Floats | float = GROUND,
    noise: float = 3,
    least_visible: float = 0.6,
) -> Tray:
    """Parts of various greys under uneven light, most of them dropped on an earlier one."""
    rng, radius = np.random.default_rng(seed), np.hypot(*part[0].T).max()
    image, poses = np.full(shape, ground, float), []
    # For each part: its pixels and those of its rim, and which of them still show.
    places: list[NDArray[np.intp]] = []
    showing: list[NDArray[np.bool_]] = []
    while len(poses) < count:
        scale = np.exp(rng.uniform(*np.log(scales)))
        room = np.array(shape[::-1]) - (reach := radius * scale + 4)
        centre = rng.uniform(reach, room)
        if poses and rng.random() < 0.8:
            centre = np.clip(
                poses[rng.integers(len(poses))][:2, 2] + rng.normal(0, radius, 2), reach, room
            )
        turned = pose(0, 0, rng.uniform(0, 2 * np.pi))
        matrix = pose(*centre, rng.uniform(0, 2 * np.pi), scale, rng.uniform(1, tilt)) @ turned
        share = coverage(part, matrix, shape)
        inside = share > 0.5
        left = [shows & ~inside.flat[at] for at, shows in zip(places, showing, strict=True)]
        if any(shows.mean() < least_visible for shows in left):
            continue
        places += [np.flatnonzero(inside), np.flatnonzero(inside & ~ndimage.binary_erosion(inside))]
        showing = [*left, *(np.ones(len(at), bool) for at in places[-2:])]
        image += share * (rng.uniform(130, 230) - image)
        poses.append(matrix)
    light = np.linspace(0.7, 1.05, shape[1])
    image = np.clip(image * light + rng.normal(0, noise, shape), 0, 255).round().astype(np.uint8)
    return Tray(image, poses, np.reshape([s.mean() for s in showing], (-1, 2)).min(axis=1).tolist())


def _offsets(matches: list[sl.Match], poses: list[Floats]) -> dict[int, tuple[sl.Match, Floats]]:
    """Each pose's match within 2 pixels and 5°, with its error in x, y and angle."""
    found, left = {}, list(matches)
    for index, true in enumerate(poses):
        turn = complex(true[0, 0] + true[1, 1], true[1, 0] - true[0, 1])
        for match in left:
            shift, angle = match.center - true[:2, 2], np.angle(np.exp(1j * match.angle) / turn)
            if np.hypot(*shift) < 2 and abs(angle) < np.radians(5):
                left.remove(match)
                found[index] = match, np.append(shift, angle)
                break
    return found


def errors(matches: list[sl.Match], poses: list[Floats]) -> tuple[Floats, int]:
    """For each pose, its match's error in pixels and degrees, or NaN; and the matches left over."""
    table, found = np.full((len(poses), 2), np.nan), _offsets(matches, poses)
    for index, (_, (x, y, angle)) in found.items():
        table[index] = np.hypot(x, y), np.degrees(abs(angle))
    return table, len(matches) - len(found)


def scores(matches: list[sl.Match], poses: list[Floats]) -> list[Floats]:
    """The errors in x, y and angle over their standard errors, for each pose that was found."""
    found = _offsets(matches, poses).values()
    return [offset / [*match.center_error, match.angle_error] for match, offset in found]
