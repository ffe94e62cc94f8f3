"""One closed outline for each object."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.level_lines.boundaries import MeaningfulBoundaries
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._detectors.pyramid import Pyramid
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis
from sureline._steps.close import Close
from sureline._steps.objects import Objects
from sureline._steps.refine import Refine


@dataclass(frozen=True)
class Outlines(Detector):
    """One closed outline for each object that is brighter or darker than its surroundings.

    Holes and inner objects have their object as `parent`. An object that the border or no-data
    cuts is left out, unless `close` is set: then it is closed along the cut and flagged as
    `truncated`. Colour is read as luminance.
    """

    eps: float = 1.0
    _: KW_ONLY
    close: bool = False
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        one_of("close", self.close, (False, True))
        is_independent(self.noise)
        vars(self).update(eps=positive_number("eps", self.eps), close=bool(self.close))

    @property
    def parts(self) -> Detector:
        """The composition that this detector is."""
        lines = MeaningfulBoundaries(select="regions", eps=self.eps, max_levels=63, noise=self.noise)
        return Pyramid(lines >> Close() if self.close else lines) >> Objects() >> Refine()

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
