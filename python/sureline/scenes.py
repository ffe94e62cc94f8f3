"""Images whose true contours are known: blurred steps, and Gaussian noise.

This is the scene model of Casadei and Mitter's section 3. Each contour adds its `contrast` on one
side, after an exact convolution with a Gaussian of deviation `blur`:

    scene = Scene((128, 128), [Disc((64, 64), 40, contrast=50, blur=1.5)], noise=5)
    image, truth = scene.render(rng=0), scene.curves()
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Floats, offsets_of, read_only
from sureline._checks import positive_number, whole_number
from sureline._curves.curves import Curves

__all__ = ["Contour", "Disc", "Line", "Polygon", "Scene", "directed_hausdorff", "distances"]

type _Point = tuple[float, float]

_TRACE_STEP = 0.25
_BLOCK = 1024


@dataclass(frozen=True, kw_only=True)
class Contour(ABC):
    """A step in grey along a curve."""

    contrast: float = 100.0
    """What is added inside a shape, or on the bright side of a line. It may be negative."""
    blur: float = 1.0
    """The deviation of the Gaussian blur, in pixels. At least 0.05."""

    def __post_init__(self) -> None:
        if not positive_number("blur", self.blur) >= 0.05:
            raise ValueError(f"blur must be at least 0.05 pixels, not {self.blur!r}")
        for name, value in vars(self).items():
            if not np.isfinite(value).all():
                raise ValueError(f"{name} must be finite, not {value!r}")

    @abstractmethod
    def _trace(self, shape: tuple[int, int], step: float) -> Floats:
        """Points at most `step` apart, with the side that gets the contrast on the bright hand."""

    def _share(self, shape: tuple[int, int]) -> Floats:
        """The blurred indicator of the inside, by Green's theorem: ∮ Φ(X − x)·φ(Y − y) dY."""
        outline = self._trace(shape, min(self.blur / 4, _TRACE_STEP))
        # Two Gauss points on each segment. A cruder rule leaves streaks that are contours too.
        steps = np.diff(outline, axis=0)
        middles = np.concatenate([outline[:-1] + (0.5 + s / 12**0.5) * steps for s in (-1, 1)])
        rises = np.tile(steps[:, 1] / 2, 2)
        share = np.zeros(shape)
        for start in range(0, len(rises), _BLOCK):
            x, y = middles[start : start + _BLOCK].T
            rows = np.exp(-0.5 * ((y - np.arange(shape[0])[:, None]) / self.blur) ** 2)
            columns = _normal_cdf((x[:, None] - np.arange(shape[1])) / self.blur)
            share += (rows * rises[start : start + _BLOCK]) @ columns
        return share / (self.blur * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Line(Contour):
    """A flat contour through the point (x, y). The contrast is added towards `theta + π/2`."""

    point: _Point
    theta: float
    """The direction of the line, `atan2(dy, dx)`."""

    def _trace(self, shape: tuple[int, int], step: float) -> Floats:
        reach = math.hypot(*self.point) + math.hypot(*shape)
        direction = np.array([math.cos(self.theta), math.sin(self.theta)])
        return _divided(self.point + np.outer([-reach, reach], direction), step)

    def _share(self, shape: tuple[int, int]) -> Floats:
        y, x = np.indices(shape)
        across = (y - self.point[1]) * math.cos(self.theta) - (x - self.point[0]) * math.sin(
            self.theta
        )
        return _normal_cdf(across / self.blur)


@dataclass(frozen=True)
class Disc(Contour):
    """A disc around the point (x, y)."""

    centre: _Point
    radius: float

    def __post_init__(self) -> None:
        super().__post_init__()
        positive_number("radius", self.radius)

    def _trace(self, shape: tuple[int, int], step: float) -> Floats:
        sides = max(256, math.ceil(2 * math.pi * self.radius / step))
        angles = 2 * math.pi / sides * (np.arange(sides + 1) % sides)
        rim: Floats = self.radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return rim + self.centre


@dataclass(frozen=True)
class Polygon(Contour):
    """A simple polygon with these corners (x, y), in either order."""

    corners: Sequence[_Point]

    def __post_init__(self) -> None:
        corners = np.asarray(self.corners, np.float64)
        if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3:
            raise ValueError(f"corners must have shape (n, 2) with n ≥ 3, not {corners.shape}")
        vars(self)["corners"] = tuple(map(tuple, corners.tolist()))
        super().__post_init__()

    def _trace(self, shape: tuple[int, int], step: float) -> Floats:
        ring = np.array([*self.corners, self.corners[0]])
        area = ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1]
        return _divided(ring if area > 0 else ring[::-1], step)


@dataclass(frozen=True)
class Scene:
    """Contours added to a background, with independent Gaussian noise of deviation `noise`."""

    shape: tuple[int, int]
    """Height and width."""
    contours: Sequence[Contour]
    background: float = 50.0
    noise: float = 0.0

    def __post_init__(self) -> None:
        height, width = (whole_number("each side of shape", n, 1, 2**16) for n in self.shape)
        vars(self).update(shape=(height, width), contours=tuple(self.contours))
        if not all(isinstance(contour, Contour) for contour in self.contours):
            raise TypeError("contours must be lines, discs or polygons from sureline.scenes")
        if self.noise != 0:
            positive_number("noise", self.noise)

    @cached_property
    def clean(self) -> Floats:
        """The image without noise."""
        image = np.full(self.shape, float(self.background))
        for contour in self.contours:
            image += contour.contrast * contour._share(self.shape)
        return read_only(image)

    def render(self, rng: int | np.random.Generator) -> Floats:
        """The image with noise from this seed or generator. It is neither rounded nor clipped."""
        return self.clean + np.random.default_rng(rng).normal(0, self.noise, self.shape)

    def curves(self) -> Curves:
        """The true contours inside the image, with their `blur` and `contrast`.

        `source` is the index in `contours`: the border can cut one into several pieces, or none.
        """
        pieces, sources = [], []
        for index, contour in enumerate(self.contours):
            trace = contour._trace(self.shape, _TRACE_STEP)[:: 1 if contour.contrast > 0 else -1]
            inside = _pieces_inside(trace, self.shape)
            pieces += inside
            sources += [index] * len(inside)
        counts = np.array([len(piece) for piece in pieces], np.int64)
        return Curves(
            np.concatenate([np.empty((0, 2)), *pieces]),
            offsets_of(counts),
            shape=self.shape,
            source=sources,
            blur=np.repeat([self.contours[index].blur for index in sources], counts),
            contrast=np.repeat([abs(self.contours[index].contrast) for index in sources], counts),
        )


def distances(points: ArrayLike, polyline: ArrayLike) -> Floats:
    """The distance from each of `(n, 2)` points to a polyline, in time ∝ points × segments."""
    points, polyline = _checked("points", points), _checked("polyline", polyline)
    # As complex numbers. A last segment of no length lets a single point be a polyline.
    queries, starts = points @ [1, 1j], polyline @ [1, 1j]
    steps = np.diff(starts, append=starts[-1])
    inverses = np.divide(1, steps, out=np.zeros_like(steps), where=np.abs(steps) > 1e-150)
    nearest = []
    for block in np.array_split(
        queries, min(len(queries), len(queries) * len(starts) // 2**16 + 1)
    ):
        away = block[:, None] - starts
        nearest.append(np.abs(away - np.clip((away * inverses).real, 0, 1) * steps).min(axis=1))
    return np.concatenate(nearest)


def directed_hausdorff(source: ArrayLike, target: ArrayLike, *, tolerance: float = 1e-3) -> float:
    """How far the polyline `source` strays from the polyline `target` (equation 12).

    Every point of `source` counts, not its vertices alone. The result is at most `tolerance` short.
    """
    source, tolerance = _checked("source", source), positive_number("tolerance", tolerance)
    target = _checked("target", target)
    at_vertices = distances(source, target)
    furthest = float(at_vertices.max())
    # Rows of (x, y, distance). A segment is halved while a further point could lie on it.
    known = np.column_stack([source, at_vertices])
    starts, ends = known[:-1], known[1:]
    while True:
        lengths = np.hypot(*(ends - starts)[:, :2].T)
        could_be_further = (starts[:, 2] + ends[:, 2] + lengths) / 2 > furthest + tolerance
        starts, ends = starts[could_be_further], ends[could_be_further]
        if not len(starts):
            return furthest
        middles = (starts + ends) / 2
        middles[:, 2] = distances(middles[:, :2], target)
        furthest = max(furthest, float(middles[:, 2].max()))
        starts, ends = np.concatenate([starts, middles]), np.concatenate([middles, ends])


def _checked(name: str, points: ArrayLike) -> Floats:
    array = np.asarray(points, np.float64)
    if array.ndim != 2 or array.shape[1] != 2 or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite and of shape (n, 2), n ≥ 1; its is {array.shape}")
    return array


def _divided(polyline: Floats, step: float) -> Floats:
    """The same polyline, with no segment longer than `step`."""
    parts = [
        np.linspace(start, end, math.ceil(math.dist(start, end) / step), endpoint=False)
        for start, end in pairwise(polyline)
    ]
    return np.concatenate([*parts, polyline[-1:]])


def _pieces_inside(trace: Floats, shape: tuple[int, int]) -> list[Floats]:
    inside = ((trace >= 0) & (trace <= np.array(shape[::-1]) - 1)).all(axis=1)
    if inside[0] and not inside.all():  # a closed trace: start it outside
        shift = -inside.argmin()
        trace, inside = np.roll(trace[:-1], shift, axis=0), np.roll(inside[:-1], shift)
    runs = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    return [trace[start:end] for start, end in runs if end - start > 1]


@cache
def _normal_table() -> tuple[Floats, Floats]:
    t = np.linspace(-8, 8, 2**14 + 1)
    return t, np.array([math.erfc(-x / math.sqrt(2)) / 2 for x in t])


def _normal_cdf(t: Floats) -> Floats:
    """To 3e-8. NumPy has no error function."""
    return np.asarray(np.interp(t, *_normal_table()))
