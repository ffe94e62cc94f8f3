"""The step that cuts curves where the gradient is weak."""

from dataclasses import dataclass

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._io.image import Image, ImageLike, as_image
from sureline._steps.step import Step
from sureline._tables import level_lines as tables


@dataclass(frozen=True)
class CleanUp(Step):
    """Cuts curves where the gradient is `min_gradient` or less, and drops the short pieces.

    A piece is short if noise would make more than `eps` as long in an image. A curve with no weak
    point stays whole. `min_gradient` is in grey values a pixel; by default it is a 255th of the
    image's range, outliers aside.
    """

    min_gradient: float | None = None
    eps: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update(eps=positive_number("eps", self.eps))
        if self.min_gradient is not None:
            vars(self).update(min_gradient=positive_number("min_gradient", self.min_gradient))

    def shortest_piece(self, image: ImageLike) -> float:
        """The length in pixels that a piece needs in this image: the paper's L(μ)."""
        return self._run(Curves([], [0]), as_image(image))[1]

    def apply(self, curves: Curves, image: Image) -> Curves:
        return self._run(curves, image)[0]

    def _run(self, curves: Curves, image: Image) -> tuple[Curves, float]:
        law = tables.length_counts()
        pieces, shortest = _core.clean_up(curves, image, self.min_gradient, self.eps, law)
        return curves._pieces(*pieces), shortest
