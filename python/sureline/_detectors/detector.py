"""What all detectors share: how they are called, and how steps are chained to them."""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import ArrayLike

from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._detectors.call import Findings, called
from sureline._io.image import Image, ImageLike
from sureline._io.pixels import ChannelAxis
from sureline._steps.step import (
    Step,
    StepFunction,
    links,
    run_step,
    step_name,
    step_with_eps,
)


class Detector[Result: Findings = Curves](ABC):
    """A frozen, picklable value that finds curves in an image.

    To write one, subclass this as a frozen dataclass with an `eps` field, and write `detect`.
    """

    _finds_curves: ClassVar[bool] = True

    if TYPE_CHECKING:

        @property
        def eps(self) -> float:
            """The bound on the expected number of detections in an image of noise."""

    def __call__(
        self,
        image: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Result:
        """Find the curves in an array, an image file or an `Image`.

        `mask` is True where pixels are valid; NaN, infinities and a masked array's mask also mean
        no data. `(H, W)` is grey and `(H, W, 3)` or `(H, W, 4)` is colour, unless `channel_axis`
        names the axis of the channels, none of which is then alpha.
        """
        return called(self, self.detect, image, mask, channel_axis)

    @abstractmethod
    def detect(self, image: Image) -> Result:
        """The work itself: the curves, in the pixels of `image`. To run a detector, call it."""

    def with_eps(self, eps: float) -> Self:
        """The same detector with another bound, in every part that tests."""
        fields = getattr(self, "__dataclass_fields__", {})
        if "eps" not in fields or not fields["eps"].init:
            raise TypeError(
                f"{type(self).__name__} has no eps to change: make it a dataclass with a field "
                "`eps: float = 1.0`, or give it a with_eps of its own"
            )
        return dataclasses.replace(self, eps=positive_number("eps", eps))  # type: ignore[type-var]

    def __rshift__(self: Detector[Any], step: Step | StepFunction) -> Pipeline:
        """The detector that runs this one and then `step(curves, image)`."""
        _check_finds_curves("a step", self)
        first, *others = links(step)
        return reduce(Pipeline, others, Pipeline(self, first))


def _check_finds_curves(user: str, detector: Detector[Any]) -> None:
    if not detector._finds_curves:
        raise TypeError(f"{user} works on curves, and {detector!r} finds shapes")


def check_detector(user: str, detector: object) -> None:
    """Refuse what `user` cannot build on: anything but a detector with a bound."""
    if isinstance(detector, type):
        raise TypeError(f"{user} takes a detector, not its class: write {detector.__name__}()")
    if not isinstance(detector, Detector):
        raise TypeError(f"{user} takes a detector, such as Contours(), not {detector!r}")
    _check_finds_curves(user, detector)
    if not hasattr(detector, "eps"):
        raise TypeError(f"{user} needs a bound, and {detector!r} has no field `eps: float = 1.0`")
    positive_number("eps", detector.eps)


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

    @property
    def eps(self) -> float:
        """The detector's bound, or that of a step that tests if it was given a looser one.

        It may be the step's test alone that holds on some noise, or the detector's alone.
        """
        tests = isinstance(self.step, Step) and type(self.step).with_eps is not Step.with_eps
        own = getattr(self.step, "eps", None) if tests else None
        return self.detector.eps if own is None else max(self.detector.eps, float(own))

    def detect(self, image: Image) -> Curves:
        step = self.step
        if isinstance(step, Step) and getattr(step, "eps", False) is None:
            check_detector(step_name(step), self.detector)
            step = step.with_eps(self.eps)
        return run_step(step, self.detector(image), image)

    def with_eps(self, eps: float) -> Self:
        return type(self)(self.detector.with_eps(eps), step_with_eps(self.step, eps))

    def __repr__(self) -> str:
        return f"{self.detector!r} >> {step_name(self.step)}"
