"""One closed outline for each object."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis
from sureline._steps.refine import Refine


@dataclass(frozen=True)
class _OutlineSettings(Detector):
    eps: float = 1.0
    _: KW_ONLY
    close: bool = False
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        one_of("close", self.close, (False, True))
        is_independent(self.noise)
        vars(self).update(eps=positive_number("eps", self.eps), close=bool(self.close))


@dataclass(frozen=True)
class SteepLines(_OutlineSettings):
    """The closed level lines that are steeper, all along, than the noise beside them.

    There is one for each edge, from any channel and scale. They are `Outlines` before `Refine`.
    """

    def detect(self, image: Image) -> Curves:
        found = _core.steep_lines(image, self.eps, is_independent(self.noise), self.close)
        return Curves._found_in(image, found)


@dataclass(frozen=True)
class Outlines(_OutlineSettings):
    """One closed outline for each object that differs from its surroundings, in any channel.

    Holes and inner objects have their object as `parent`. An object that the border or no-data
    cuts is left out, unless `close` is set: then it is closed along the cut and flagged as
    `truncated`.
    """

    @property
    def parts(self) -> Detector:
        """The composition that this detector is."""
        return SteepLines(self.eps, close=self.close, noise=self.noise) >> Refine()

    def detect(self, image: Image) -> Curves:
        return self.parts(image)


def outlines(
    image: ImageLike,
    *,
    eps: float = 1.0,
    close: bool = False,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Curves:
    """Shorthand for calling `Outlines(eps, close=close, noise=noise)`."""
    return Outlines(eps, close=close, noise=noise)(image, mask=mask, channel_axis=channel_axis)
