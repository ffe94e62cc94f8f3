"""What all steps share: how they are called, and how they are chained."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sureline._curves.curves import Curves, checked_curves
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis

type StepFunction = Callable[[Curves, np.ma.MaskedArray[Any, Any]], Curves]


class Step(ABC):
    """A frozen, picklable value that cuts, moves, measures or drops curves.

    Subclass it and write `apply`. A step that adds no curve keeps its detector's bound.
    """

    @abstractmethod
    def apply(self, curves: Curves, image: Image) -> Curves:
        """The work itself, on curves in the pixels of `image`. To run a step, call it."""

    def __call__(
        self,
        curves: Curves,
        image: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Curves:
        """Run the step alone. `mask` and `channel_axis` are as for a detector."""
        checked = as_image(image, mask, channel_axis)
        checked_curves(curves)._check_drawn_on(checked)
        return checked_result("step", self, self.apply(curves, checked), checked)

    def with_eps(self, eps: float) -> Self:
        """This step in a pipeline whose bound is `eps`. Only a step that tests overrides this.

        If such a step's own `eps` is None, its pipeline calls this with its bound before each run.
        """
        return self

    def __rshift__(self, step: Step | StepFunction) -> Chain:
        """The step that runs this one and then `step`."""
        return Chain((*links(self), *links(step)))

    def __rrshift__(self, step: StepFunction) -> Chain:
        return Chain((*links(step), *links(self)))


@dataclass(frozen=True, repr=False)
class Chain(Step):
    """`step >> step`. It never holds another chain."""

    steps: tuple[Step | StepFunction, ...]

    def apply(self, curves: Curves, image: Image) -> Curves:
        for step in self.steps:
            curves = run_step(step, curves, image)
        return curves

    def with_eps(self, eps: float) -> Self:
        return type(self)(tuple(step_with_eps(step, eps) for step in self.steps))

    def __repr__(self) -> str:
        return " >> ".join(map(step_name, self.steps))


def links(step: Step | StepFunction) -> tuple[Step | StepFunction, ...]:
    """The steps of a chain, or any other step alone, checked."""
    if isinstance(step, type):
        raise TypeError(f"a step must be an instance: write {step.__name__}()")
    is_detector = hasattr(step, "detect") and hasattr(step, "with_eps")
    if not isinstance(step, Step) and (is_detector or not callable(step)):
        raise TypeError(f"a step must be a callable (curves, image), not {step!r}")
    return step.steps if isinstance(step, Chain) else (step,)


def run_step(step: Step | StepFunction, curves: Curves, image: Image) -> Curves:
    """A `Step` gets the image itself, and a plain function gets a masked array."""
    if isinstance(step, Step):
        return step(curves, image)
    return checked_result("step", step, step(curves, image.masked_array()), image)


def step_with_eps(step: Step | StepFunction, eps: float) -> Step | StepFunction:
    return step.with_eps(eps) if isinstance(step, Step) else step


def step_name(step: Step | StepFunction) -> str:
    return getattr(step, "__qualname__", None) or repr(step)


def checked_result(role: str, maker: object, result: object, image: Image) -> Curves:
    """What a detector or a step returned, which learns its image if it did not know it."""
    if not isinstance(result, Curves):
        raise TypeError(f"{role} {maker!r} must return Curves, not {type(result).__name__}")
    return result._tied_to(image)
