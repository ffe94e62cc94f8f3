"""One closed curve for each nucleus, colony or grain."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis

type Polarity = Literal["bright", "dark"]

LEAST_DIAMETER = 3
"""In pixels. Anything smaller has no shape, and cannot be told from a hot pixel."""


@dataclass(frozen=True)
class Particles(Detector):
    """One closed curve for each roughly convex object of the image's main kind, touching or not.

    The curves never overlap. One that the border or no-data cuts is closed along the cut and
    flagged as `truncated`. Polarity, size and stain are found in each image, unless given.
    """

    eps: float = 1.0
    _: KW_ONLY
    diameter: float | None = None
    """That of a typical object, in pixels."""
    polarity: Polarity | None = None
    """Whether the objects are `"bright"` or `"dark"`."""
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        if not isinstance(self.polarity, str | None):
            raise TypeError(f"polarity must be 'bright', 'dark' or None, not {self.polarity!r}")
        one_of("polarity", self.polarity, (*get_args(Polarity.__value__), None))
        is_independent(self.noise)
        vars(self).update(eps=positive_number("eps", self.eps))
        if self.diameter is not None:
            if (diameter := positive_number("diameter", self.diameter)) < LEAST_DIAMETER:
                raise ValueError(
                    f"diameter must be at least {LEAST_DIAMETER} pixels, not {self.diameter!r}"
                )
            vars(self).update(diameter=diameter)

    def detect(self, image: Image) -> Curves:
        is_bright = None if self.polarity is None else self.polarity == "bright"
        found = _core.find_particles(
            image, self.eps, is_independent(self.noise), self.diameter, is_bright
        )
        return Curves._found_in(image, found)


def particles(
    image: ImageLike,
    *,
    diameter: float | None = None,
    polarity: Polarity | None = None,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Curves:
    """Shorthand for calling `Particles(eps, diameter=diameter, polarity=polarity, noise=noise)`."""
    detector = Particles(eps, diameter=diameter, polarity=polarity, noise=noise)
    return detector(image, mask=mask, channel_axis=channel_axis)
