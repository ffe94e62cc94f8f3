"""The detectors of segments, circles, ellipses and corners."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._curves.shapes.base import ShapeSet
from sureline._curves.shapes.round import CircleSet, EllipseSet
from sureline._curves.shapes.straight import CornerSet, SegmentSet
from sureline._detectors.detector import Detector
from sureline._detectors.edgels.edgels import DEFAULT_SCALES
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis


@dataclass(frozen=True)
class ShapeDetector[Shapes: ShapeSet](Detector[Shapes]):
    """Finds shapes on the contours of `EdgelContours`, and tests each as a whole against noise."""

    _finds_curves: ClassVar[bool] = False

    eps: float = 1.0
    """The bound on false alarms."""
    _: KW_ONLY
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        is_independent(self.noise)
        vars(self).update(eps=positive_number("eps", self.eps))

    def _find(self, result: type[Shapes], search: Any, image: Image, what: object) -> Shapes:
        found = search(image, what, DEFAULT_SCALES, self.eps, is_independent(self.noise))
        return result._found(found, Curves([], [0])._tied_to(image))


@dataclass(frozen=True)
class Segments(ShapeDetector[SegmentSet]):
    """The straight edges, surest first. Pieces of one line are joined across short gaps."""

    def detect(self, image: Image) -> SegmentSet:
        return self._find(SegmentSet, _core.find_shapes, image, "line")


@dataclass(frozen=True)
class Circles(ShapeDetector[CircleSet]):
    """The circles of which half or more is seen, in one piece or several, surest first."""

    def detect(self, image: Image) -> CircleSet:
        return self._find(CircleSet, _core.find_shapes, image, "circle")


@dataclass(frozen=True)
class Ellipses(ShapeDetector[EllipseSet]):
    """The ellipses of which half or more is seen, circles included, surest first."""

    def detect(self, image: Image) -> EllipseSet:
        return self._find(EllipseSet, _core.find_shapes, image, "ellipse")


@dataclass(frozen=True)
class Corners(ShapeDetector[CornerSet]):
    """The points where two or more edges meet at an angle, surest first."""

    _: KW_ONLY
    near: ArrayLike | None = None
    """Seeds (x, y). Each gets one row: the nearest corner within 6 pixels, or NaN."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.near is not None:
            seeds = np.asarray(self.near, np.float64)
            if seeds.size and (
                seeds.shape[-1:] != (2,) or seeds.size > 2 * max(seeds.shape[:-1], default=1)
            ):
                raise ValueError(f"near must be points (x, y) of shape (n, 2), not {seeds.shape}")
            vars(self).update(near=tuple(map(tuple, seeds.reshape(-1, 2).tolist())))

    @property
    def _reads_coordinates(self) -> bool:
        return self.near is not None

    def detect(self, image: Image) -> CornerSet:
        seeds = None if self.near is None else np.array(self.near, np.float64).reshape(-1, 2)
        return self._find(CornerSet, _core.find_corners, image, seeds)


def segments(
    image: ImageLike,
    *,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> SegmentSet:
    """Shorthand for calling `Segments(eps, noise=noise)`."""
    return Segments(eps, noise=noise)(image, mask=mask, channel_axis=channel_axis)


def circles(
    image: ImageLike,
    *,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> CircleSet:
    """Shorthand for calling `Circles(eps, noise=noise)`."""
    return Circles(eps, noise=noise)(image, mask=mask, channel_axis=channel_axis)


def ellipses(
    image: ImageLike,
    *,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> EllipseSet:
    """Shorthand for calling `Ellipses(eps, noise=noise)`."""
    return Ellipses(eps, noise=noise)(image, mask=mask, channel_axis=channel_axis)


def corners(
    image: ImageLike,
    near: ArrayLike | None = None,
    *,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> CornerSet:
    """Shorthand for calling `Corners(eps, noise=noise, near=near)`."""
    return Corners(eps, noise=noise, near=near)(image, mask=mask, channel_axis=channel_axis)
