"""The ready-made detector for any picture."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.edgels.contours import EdgelContours
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis
from sureline._steps.salient import Salient


@dataclass(frozen=True)
class Contours(Detector):
    """The contours that stand out in a grey, colour or multi-channel image, most salient first."""

    eps: float = 1.0
    """The bound on false alarms. It is a threshold on `log10_nfa`, and changes no curve."""
    _: KW_ONLY
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        is_independent(self.noise)
        vars(self).update(eps=positive_number("eps", self.eps))

    @property
    def parts(self) -> Detector:
        """The composition that this detector is."""
        return EdgelContours(eps=self.eps, noise=self.noise) >> Salient()

    def detect(self, image: Image) -> Curves:
        return self.parts(image)


def detect(
    image: ImageLike,
    *,
    eps: float = 1.0,
    noise: NoiseModel = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Curves:
    """Find the contours of an array or an image file: `Contours(eps, noise=noise)(image, ...)`.

    The most salient come first, so slice the result or cut it by `salience` for fewer. `mask` is
    True where pixels are valid.
    """
    return Contours(eps, noise=noise)(image, mask=mask, channel_axis=channel_axis)
