"""Thresholds that few enough false alarms pass, from their scores in frames of noise.

A threshold is set where the frames show that it is high enough. Beyond it, the number that pass is
taken to fall exponentially, which carries the bound to larger images and smaller ε.
"""

import math

import numpy as np

from sureline._arrays import Floats, Ints

type Threshold = tuple[float, float]

UNSEEN = 5
"""The bundles of false alarms that all the frames together may have missed by luck."""
_TAIL = 50
"""How many of the highest scores tell how the tail falls, and how it is bundled."""
_CAUTION = 1.5
"""The tail is taken to fall this many times more slowly than it did."""


def thresholds(frames: list[Floats], eps: float, own: float) -> tuple[Threshold, Threshold | None]:
    """For the two columns of each frame's scores. `own` is the detector's own one for the first."""
    scores, allowed = np.concatenate(frames), len(frames) * eps
    frame_of = np.repeat(np.arange(len(frames)), [len(each) for each in frames])
    if _is_few(frame_of, allowed, _bundle(frame_of, len(frames))):
        decade = _decade(np.append(scores[:, 0], own))
        return (math.floor(100 * own - 1) / 100, max(decade, 1.0)), None

    ranked = -np.sort(-scores, axis=0)
    rank = min(int(allowed / 2), len(ranked) - 1)
    in_tail = (scores >= ranked[min(max(rank, _TAIL), len(ranked) - 1)]).any(axis=1)
    bundle = _bundle(frame_of[in_tail], len(frames))
    while rank and not _is_few(frame_of[(scores > ranked[rank]).any(axis=1)], allowed, bundle):
        rank = rank * 15 // 16
    # Where even the highest score seen is not safe, go on along the tail.
    beyond = 0.0 if rank else max(math.log10(2 * UNSEEN * bundle / allowed), 0.0)
    # One bundle can fill the tail with nearly equal scores, but gives only one frame's best.
    bests = np.sort([each.max(axis=0) for each in frames if len(each)], axis=0)

    def threshold(column: int) -> Threshold:
        decade = max(_decade(ranked[:, column]), _decade(bests[len(bests) // 2 :, column]))
        return math.ceil(100 * (ranked[rank, column] + beyond * decade)) / 100, decade

    return threshold(0), threshold(1)


def _squares(frame_of: Ints) -> float:
    return float(np.square(np.bincount(frame_of)).sum())


def _bundle(frame_of: Ints, frames: int) -> float:
    """The variance of a frame's count over its mean: 1 if false alarms come singly."""
    return max(_squares(frame_of) / max(len(frame_of), 1) - len(frame_of) / frames, 1.0)


def _is_few(frame_of: Ints, allowed: float, bundle: float) -> bool:
    """Whether false alarms in these frames are at most half of `allowed`, and surely within it."""
    margin = 3 * math.sqrt(max(_squares(frame_of), len(frame_of) * bundle)) + UNSEEN * bundle
    return len(frame_of) + max(len(frame_of), margin) <= allowed


def _decade(scores: Floats) -> float:
    """From the mean excess of the highest scores over the least of them."""
    highest = np.sort(scores)[-_TAIL - 1 :]
    excess = float(np.sum(highest - highest[0])) / max(len(highest) - 1, 1)
    return math.ceil(100 * _CAUTION * math.log(10) * excess + 1) / 100
