"""Counting what a detector finds in noise."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sureline._arrays import Ints, read_only
from sureline._calibration.trials import Noise, Seed, Trials
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._io.pixels import ChannelAxis
from sureline.testing._causes import causes
from sureline.testing._interval import mean_interval

type Finder = Detector | Callable[[Any], Sized]

_RISK = 0.001


@dataclass(frozen=True, eq=False)
class FalseAlarms:
    """What a detector found in frames of noise. Print it for a summary."""

    eps: float
    mean: float
    """The number of detections in a frame. Pieces of one cut curve count once."""
    interval: tuple[float, float]
    """Where the true mean lies. The lower end is too high with a chance of at most `risk`, for
    counts of any law. The same holds of the upper end if no frame can have more than 10 false
    alarms, or twice the most seen, or twice `eps`."""
    verdict: Literal["violated", "consistent", "demonstrated"]
    """Whether the interval lies above `eps`, around it or below it."""
    worst_seed: int
    """The frame with the most is `noise(np.random.default_rng(worst_seed))`, or for a sequence
    `noise[worst_seed]`."""
    causes: tuple[str, ...]
    """What may explain a violated bound."""
    counts: Ints = field(repr=False)
    """For each frame."""

    @property
    def trials(self) -> int:
        return len(self.counts)

    def __str__(self) -> str:
        low, high = self.interval
        summary = (
            f"eps = {self.eps:g} is {self.verdict}: {self.mean:.3g} false alarms a frame over "
            f"{self.trials} frames (from {low:.3g} to {high:.3g}); "
            f"the most was {self.counts.max()}, at seed {self.worst_seed}"
        )
        return "\n- ".join([summary, *self.causes])


def false_alarms(
    detector: Finder,
    noise: Noise,
    *,
    trials: int | None = None,
    rng: Seed = 0,
    eps: float | None = None,
    risk: float = _RISK,
    channel_axis: ChannelAxis = "auto",
) -> FalseAlarms:
    """Run a detector on frames that hold nothing but noise, and judge its bound.

    `noise` is a callable `rng -> image` or a sequence of frames; masked arrays carry a mask. By
    default `trials` is all the frames of a sequence, or else 100/eps, from 100 to 1,000.

    `detector` may also be your own function from an image to curves. Give its bound as `eps`.
    """
    __tracebackhide__ = True
    check_finder(detector)
    if eps is None and not hasattr(detector, "eps"):
        raise TypeError(f"{detector!r} has no bound of its own: give one as eps")
    eps = positive_number("eps", getattr(detector, "eps", None) if eps is None else eps)
    if positive_number("risk", risk) >= 0.5:
        raise ValueError(f"risk must be below 0.5, not {risk!r}")
    usual = math.ceil(min(max(100 / eps, 100), 1000))
    frames = Trials(noise, trials, usual=usual, rng=rng, channel_axis=channel_axis)
    images = frames if isinstance(detector, Detector) else map(frames.source, frames.keys)
    counts = np.array([_detections(detector(image)) for image in images], np.int64)

    low, high = mean_interval(counts, risk, eps)
    worst = int(counts.argmax())
    return FalseAlarms(
        eps=eps,
        mean=float(counts.mean()),
        interval=(low, high),
        verdict="violated" if low > eps else "demonstrated" if high <= eps else "consistent",
        worst_seed=frames.keys[worst],
        causes=_explained(detector, frames, worst) if low > eps else (),
        counts=read_only(counts),
    )


def assert_false_alarms(
    detector: Finder,
    noise: Noise,
    *,
    trials: int | None = None,
    rng: Seed = 0,
    eps: float | None = None,
    risk: float = _RISK,
    channel_axis: ChannelAxis = "auto",
) -> FalseAlarms:
    """Raise `AssertionError` if `false_alarms` finds the bound violated, or return its report.

    A detector that keeps its bound fails with a chance of at most `risk`, however its false alarms
    are bundled. One that returns nothing passes, so pair this with `assert_detects`.
    """
    __tracebackhide__ = True
    report = false_alarms(
        detector, noise, trials=trials, rng=rng, eps=eps, risk=risk, channel_axis=channel_axis
    )
    if report.verdict == "violated":
        raise AssertionError(f"{detector!r}\n{report}")
    return report


def check_finder(detector: object) -> None:
    if isinstance(detector, type):
        raise TypeError(f"a detector must be an instance: write {detector.__name__}()")
    if not callable(detector):
        raise TypeError(f"detector must be a detector or a function of an image, not {detector!r}")


def _detections(found: Sized) -> int:
    return len(np.unique(found.source) if isinstance(found, Curves) else found)


def _explained(detector: Finder, frames: Trials, worst: int) -> tuple[str, ...]:
    other = frames.frame(frames.keys[worst - 1]) if len(frames) > 1 else None
    found = causes(frames.frame(frames.keys[worst]), other)
    if "published=True" in repr(detector):
        return (*found, "Contrast(published=True) is the paper's rule, which does not keep eps")
    return found or (
        "the pixels look independent: does a step add curves, a criterion overstate its evidence, "
        "or your function smooth or resize the image first?",
    )
