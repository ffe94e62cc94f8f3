"""Several detectors as one."""

import math
from dataclasses import dataclass

from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector, check_detector
from sureline._io.image import Image
from sureline._steps.distinct import Distinct


@dataclass(frozen=True, repr=False)
class Union(Detector):
    """What `any_of` returns."""

    detectors: tuple[Detector, ...]
    eps: float = 1.0

    def __post_init__(self) -> None:
        if not self.detectors:
            raise ValueError("any_of needs at least one detector")
        for detector in self.detectors:
            check_detector("any_of", detector)
        eps = positive_number("eps", self.eps)
        shares = tuple(each.with_eps(eps / len(self.detectors)) for each in self.detectors)
        vars(self).update(eps=eps, detectors=shares)

    def detect(self, image: Image) -> Curves:
        found = [detector(image) for detector in self.detectors]
        return Distinct()(pooled(found, image, len(found)), image)._with(parent=None)

    def __repr__(self) -> str:
        return f"any_of({', '.join(map(repr, self.detectors))}, eps={self.eps!r})"


def any_of(*detectors: Detector, eps: float = 1.0) -> Union:
    """The detector that finds what any of these do, and keeps each stretch of contour once.

    Each gets an equal share of `eps` in place of its own, and `log10_nfa` counts all their tests.
    """
    return Union(detectors, eps)


def pooled(found: list[Curves], image: Image, shares: int) -> Curves:
    """All the curves of detectors that each had one of so many shares of ε, in their own trees."""
    for curves in found:
        curves._check_drawn_on(image)
    joined = Curves.concatenate(found)
    return joined._with(log10_nfa=joined.log10_nfa + math.log10(shares))
