"""One detector at several scales."""

from dataclasses import dataclass

from sureline import _core
from sureline._checks import whole_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Wrapper, check_detector
from sureline._detectors.union import pooled
from sureline._io.image import Image


@dataclass(frozen=True)
class Pyramid(Wrapper):
    """Runs a detector on the image and on its luminance halved `scales - 1` times.

    Halving keeps white noise white and makes it weaker, so coarse scales find large, faint shapes.
    Each scale gets an equal share of the detector's `eps`. An edge may be found at several: follow
    with `Distinct` .
    """

    scales: int = 4

    def __post_init__(self) -> None:
        check_detector("Pyramid", self.detector)
        vars(self).update(scales=whole_number("scales", self.scales, 1, _core.MAX_SCALES))

    def detect(self, image: Image) -> Curves:
        detector = self.detector.with_eps(self.eps / self.scales)
        found = [detector(image)]
        for halvings, arrays in enumerate(_core.halvings(image, self.scales - 1), 1):
            halved = Image._borrowing(*arrays)
            coarse = detector(halved)
            coarse._check_drawn_on(halved)
            scaled = coarse.transform(2**halvings)
            points = scaled.points + (2**halvings - 1) / 2
            found.append(
                scaled._replaced({"points": points}, shape=None, affine=None, _backdrop=None)
            )
        return pooled(found, image, self.scales)
