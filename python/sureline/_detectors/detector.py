"""What all detectors share: how they are called, and how steps are chained to them."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from sureline._curves.curves import Curves
from sureline._io.image import ChannelAxis, Image, ImageLike, as_image
from sureline._steps.step import Step, StepFunction


class Detector(ABC):
    """A frozen, picklable value that finds curves in an image."""

    if TYPE_CHECKING:

        @property
        def eps(self) -> float:
            """The bound on the expected number of detections in an image of i.i.d. pixels."""

    def __call__(
        self,
        image: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Curves:
        """Find the curves in an array or an image file.

        `mask` is True where pixels are valid; NaN, infinities and a masked array's mask also mean
        no data. `(H, W)` is grey and `(H, W, 3)` or `(H, W, 4)` is colour, unless `channel_axis`
        names the axis of the channels.
        """
        return self._detect(as_image(image, mask, channel_axis))

    @abstractmethod
    def _detect(self, image: Image) -> Curves: ...

    def with_eps(self, eps: float) -> Self:
        """The same detector with another bound."""
        return dataclasses.replace(self, eps=eps)  # type: ignore[type-var]

    def __rshift__(self, step: Step | StepFunction) -> Pipeline:
        """The detector that runs this one and then `step(curves, image)`."""
        return Pipeline(self, step)


@dataclass(frozen=True)
class Wrapper(Detector):
    """A detector built around another, whose bound is its own."""

    detector: Detector

    @property
    def eps(self) -> float:
        return self.detector.eps

    def with_eps(self, eps: float) -> Self:
        return dataclasses.replace(self, detector=self.detector.with_eps(eps))


@dataclass(frozen=True, repr=False)
class Pipeline(Wrapper):
    """`detector >> step`."""

    step: Step | StepFunction

    def __post_init__(self) -> None:
        if isinstance(self.step, type):
            raise TypeError(f"a step must be an instance: write {self.step.__name__}()")
        if isinstance(self.step, Detector) or not callable(self.step):
            raise TypeError(f"a step must be a callable (curves, image), not {self.step!r}")

    def _detect(self, image: Image) -> Curves:
        curves = self.detector._detect(image)
        if isinstance(self.step, Step):
            curves._check_drawn_on(image)
            return self.step._apply(curves, image)
        result = self.step(curves, image.masked_array())
        if not isinstance(result, Curves):
            raise TypeError(f"step {self.step!r} must return Curves, not {type(result).__name__}")
        return result

    def __repr__(self) -> str:
        return f"{self.detector!r} >> {getattr(self.step, '__qualname__', None) or repr(self.step)}"
