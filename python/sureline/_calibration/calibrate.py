"""Detectors whose bound holds on noise of correlated pixels.

Correlation makes noise look surer than it is, so each detection is tested again, against those that
the detector makes in the user's own noise. It passes if it stands out by either of two scores:

- *sureness*, the detector's own evidence, which favours long curves;
- *strength*, its contrast against the image's usual noise, which saves short, clear ones.

A curve that was never tested has no sureness, so only its strength can save it.
"""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from sureline._arrays import Floats, Ints
from sureline._calibration.strength import strengths
from sureline._calibration.thresholds import UNSEEN, Threshold, thresholds
from sureline._calibration.trials import Noise, Seed, Trials
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector, check_detector
from sureline._io.image import Image
from sureline._io.pixels import ChannelAxis


@dataclass(frozen=True)
class Calibrated(Detector):
    """What `calibrate` returns. Its `repr` can be pasted into code."""

    detector: Detector
    _: KW_ONLY
    sureness: Threshold
    """The least score that passes, and the rise that makes false alarms ten times rarer."""
    strength: Threshold | None
    """The same for the other score, if it is needed."""
    density: float
    """The bound on the false alarms a pixel that pass those least scores."""
    eps: float = 1.0

    def __post_init__(self) -> None:
        check_detector("calibrate", self.detector)
        positive_number("density", self.density)
        vars(self).update(eps=positive_number("eps", self.eps))

    def detect(self, image: Image) -> Curves:
        curves = self.detector(image)
        scores, detection = _scores(curves, image)
        decades = np.full(len(scores), -np.inf)
        for score, tail in zip(scores.T, (self.sureness, self.strength), strict=True):
            if tail is not None:
                least, decade = tail
                decades = np.where(
                    score > least, np.fmax(decades, (score - least) / decade), decades
                )
        earned = math.log10(self.density * _pixels(image)) - decades[detection]
        log10_nfa = np.fmax(curves.log10_nfa, earned)
        passes = log10_nfa < math.log10(self.eps)
        if self.strength is None:
            # The frames bore out the detector's own bound, and gave nothing to test these against.
            untested = np.isnan(curves.log10_nfa)
            log10_nfa[untested], passes[untested] = np.nan, self.eps >= self.detector.eps
        return curves._with(log10_nfa=log10_nfa)[np.flatnonzero(passes)]


def calibrate(
    detector: Detector,
    noise: Noise,
    *,
    rng: Seed = 0,
    trials: int | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Calibrated:
    """The detector that keeps `detector.eps` on this noise, by dropping what the noise explains.

    `noise` is a callable `rng -> image` or a sequence of frames, which hold nothing to be found.
    It takes at least 5/eps frames, and more lose less; a callable gives 50/eps by default, from 100
    to 2,000. The result depends on how the noise is correlated, not on its amplitude.

    Each curve's `log10_nfa` is raised to the number of false alarms that this noise gives it, if
    that is more than the detector's own. It is never lowered.
    """
    check_detector("calibrate", detector)
    eps = detector.eps
    usual = math.ceil(min(max(50 / eps, 100), 2000))
    frames = Trials(noise, trials, usual=usual, rng=rng, channel_axis=channel_axis, stream=1)
    if len(frames) * eps < UNSEEN:
        raise ValueError(
            f"too few frames: eps = {eps:g} needs at least {math.ceil(UNSEEN / eps)}, not "
            f"{len(frames)}; give more frames or trials, or a larger eps"
        )
    found = [(_scores(detector(frame), frame)[0], _pixels(frame)) for frame in frames]
    pixels = sum(count for _, count in found) / len(found)
    sureness, strength = thresholds([scores for scores, _ in found], eps, math.log10(pixels / eps))
    # Four digits, rounded down so that whatever passes a threshold is below eps.
    density = float(f"{0.999 * eps / pixels:.3e}")
    return Calibrated(detector, sureness=sureness, strength=strength, density=density, eps=eps)


def _pixels(image: Image) -> int:
    return math.prod(image.shape) if image.valid is None else max(int(image.valid.sum()), 1)


def _scores(curves: Curves, image: Image) -> tuple[Floats, Ints]:
    """The sureness and strength of each detection's best piece, and each curve's detection."""
    curves._check_drawn_on(image)
    sources, detection = np.unique(curves.source, return_inverse=True)
    # An NFA is in proportion to the pixels; what is left compares across sizes.
    sureness = math.log10(_pixels(image)) - np.nan_to_num(curves.log10_nfa, posinf=1e9, neginf=-1e9)
    sureness[np.isnan(curves.log10_nfa)] = 0  # as if noise made one at every pixel
    scores = np.full((len(sources), 2), -np.inf)
    np.maximum.at(scores, detection, np.column_stack([sureness, strengths(curves, image)]))
    return scores, detection
