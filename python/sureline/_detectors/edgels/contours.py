"""The edgel-graph detector."""

from dataclasses import dataclass
from typing import Literal, TypeIs

from sureline import _core
from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.edgels.edgels import checked_scales
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image


@dataclass(frozen=True, kw_only=True)
class EdgelContours(Detector):
    """Contours as paths in a compressed graph of edgels (Casadei and Mitter, 1998).

    A blurred step is fitted wherever the gradient peaks, the fits are linked into a graph, and the
    graph's paths are kept if noise would seldom make them. Curves come surest first, with `blur`
    and `contrast` at each point. Every channel counts. `EdgelGraph` has the paper's own stages, and
    its theorems: these curves are joined and smoothed, so they are not its cover, and may cross.
    """

    scales: tuple[int, ...] | Literal["auto"] = "auto"
    """Half-widths of the fitted windows, in pixels; an odd one is rounded up. A scale reads blurs
    up to about two thirds of itself, and a wider one finds fainter edges. `"auto"` is 2, 4 and 8,
    and wider ones where an edge is too soft for those."""
    eps: float = 1.0
    """The bound on false alarms. It is a threshold on `log10_nfa`, and changes no curve."""
    scale_space: bool = False
    """Whether contours of very different blur may cross, as a shadow's edge crosses an object's."""
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        one_of("scale_space", self.scale_space, (False, True))
        is_independent(self.noise)
        vars(self).update(
            scales="auto" if _is_auto(self.scales) else checked_scales(self.scales),
            eps=positive_number("eps", self.eps),
            scale_space=bool(self.scale_space),
        )

    def detect(self, image: Image) -> Curves:
        scales = () if isinstance(self.scales, str) else self.scales
        found = _core.edgel_contours(
            image, scales, self.scale_space, self.eps, is_independent(self.noise)
        )
        return Curves._found_in(image, found)


def _is_auto(scales: object) -> TypeIs[Literal["auto"]]:
    return isinstance(scales, str) and scales == "auto"
