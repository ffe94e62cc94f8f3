"""A template, and the search for its instances."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.edgels.contours import EdgelContours
from sureline._detectors.guard import guarded
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis
from sureline._matching.align import MOTIONS, Motion
from sureline._matching.match import Match, match_in, middle_of

# Noise has peaks of the gradient too, so a template must first show one sure curve.
_SURE_CURVES = EdgelContours(eps=1e-3, noise="independent")


@dataclass(frozen=True, eq=False, init=False)
class Shape:
    """A template that is prepared once, and then found in any number of images. It pickles.

    Parameters
    ----------
    template : array_like, path, Image or Curves
        A picture of the shape with a margin of 3 pixels or more, or its curves in pixels.
    mask : array_like, optional
        True on the pixels of the picture to use. An outline needs the same margin within it.
    channel_axis : int, None or "auto"
        As for a detector.

    Example
    -------
    >>> image = sl.read("examples/camera.png").pixels
    >>> (match,) = sl.Shape(image[80:200, 200:320]).find(image)
    >>> match.center.round(1).tolist()
    [259.5, 139.5]
    """

    template: Image | Curves

    def __init__(
        self,
        template: ImageLike | Curves,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> None:
        if isinstance(template, Curves):
            if mask is not None:
                raise ValueError("a mask is for an image: select the template's curves instead")
            prepared = _core.Shape.of_curves(template)
            x, y = (template.points.min(axis=0) + template.points.max(axis=0)) / 2
            origin = float(x), float(y)
        else:
            image = template = Image(template, mask=mask, channel_axis=channel_axis)
            if not len(_SURE_CURVES(image)):
                raise ValueError(
                    "the template has no curves: it must show an edge, "
                    "3 pixels or more from its border and from the rim of its mask"
                )
            prepared = _core.Shape.of_image(image)
            template, origin = image._detached(), middle_of(image)
        vars(self).update(template=template, _prepared=prepared, _origin=origin)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template,)

    def find(
        self,
        image: ImageLike,
        *,
        motion: Motion = "rigid",
        eps: float = 1e-3,
        scales: tuple[float, float] = (1 / 3, 3),
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> list[Match]:
        """Every instance in an image, at any angle, surest first.

        An instance may be partly hidden, and brighter or darker than its ground. Each edge of the
        image belongs to one instance alone, so a symmetric shape gives each once.

        Parameters
        ----------
        image : array_like, path or Image
        motion : {"rigid", "similarity", "affine", "homography"}
            How an instance may differ from the template.
        eps : float
            The bound on the mean number of matches in an image that has no instance.
        scales : (float, float)
            The least and the greatest size of an instance, over the template's, unless the motion
            is rigid. A narrower range is faster.
        mask, channel_axis
            As for a detector.
        """
        one_of("motion", motion, MOTIONS)
        eps, limits = positive_number("eps", eps), _range(scales)
        target = as_image(image, mask, channel_axis)
        prepared: _core.Shape = vars(self)["_prepared"]
        found = guarded(lambda: prepared.find(target, motion, limits, eps), target)
        return [match_in(target, each, vars(self)["_origin"]) for each in found]


def _range(scales: Any) -> tuple[float, float]:
    if not hasattr(scales, "__len__") or len(scales) != 2:
        raise ValueError(f"scales must be (least, greatest), not {scales!r}")
    least, greatest = (positive_number("scales", scale) for scale in scales)
    if least > greatest:
        raise ValueError(f"scales must be (least, greatest), not {scales!r}")
    return least, greatest
