"""Several detectors as one."""

import math
from dataclasses import dataclass

import numpy as np

from sureline._arrays import offsets_of
from sureline._checks import positive_number
from sureline._curves.columns import PER_CURVE, PER_POINT
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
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
            if not isinstance(detector, Detector):
                raise TypeError(f"any_of takes detectors, such as Outlines(), not {detector!r}")
        eps = positive_number("eps", self.eps)
        shares = tuple(each.with_eps(eps / len(self.detectors)) for each in self.detectors)
        vars(self).update(eps=eps, detectors=shares)

    def _detect(self, image: Image) -> Curves:
        found = [detector._detect(image) for detector in self.detectors]
        return Distinct()._apply(pooled(found, image, len(found)), image)._with(parent=None)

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
    names = ["points", *PER_CURVE]
    names += [name for name in PER_POINT if any(name in each._columns() for each in found)]
    columns = {name: np.concatenate([getattr(each, name) for each in found]) for name in names}
    columns["offsets"] = offsets_of(np.concatenate([np.diff(each.offsets) for each in found]))
    columns["log10_nfa"] += math.log10(shares)

    counts = np.array([len(each) for each in found])
    sources = np.array([each.source.max(initial=-1) + 1 for each in found])
    columns["source"] += np.repeat(offsets_of(sources)[:-1], counts)
    columns["parent"] += np.repeat(offsets_of(counts)[:-1], counts) * (columns["parent"] >= 0)
    return Curves._found_in(image, columns)
