"""The step whose bound on false alarms is a theorem."""

from dataclasses import dataclass, replace
from typing import Self

from sureline import _core
from sureline._checks import positive_number, whole_number
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Certify(Step):
    """Keeps the curves along which one side outranks the other by more than noise can explain.

    On independent pixels of any law it keeps at most `eps` curves on average, however they were
    found. Curves are kept whole, with their `log10_nfa`. Ranks cannot see how large a contrast is,
    so it also drops small print and many thin lines.
    """

    eps: float | None = None
    """The bound. None takes the pipeline's, and is 1 when the step is called alone."""
    spacing: int = 1
    """Reads `image[::spacing, ::spacing]`, for noise that is independent at that distance."""

    def __post_init__(self) -> None:
        vars(self).update(spacing=whole_number("spacing", self.spacing, 1, _core.MAX_PIXELS))
        if self.eps is not None:
            vars(self).update(eps=positive_number("eps", self.eps))

    def with_eps(self, eps: float) -> Self:
        return replace(self, eps=positive_number("eps", eps))

    def apply(self, curves: Curves, image: Image) -> Curves:
        is_kept = _core.certify(curves, image, self.eps or 1.0, self.spacing)
        return curves if is_kept.all() else curves[is_kept]
