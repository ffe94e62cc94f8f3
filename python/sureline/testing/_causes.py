"""Why a bound may have failed: the ways in which frames differ from independent noise."""

import math

import numpy as np

from sureline._arrays import Floats
from sureline._io.image import Image

_DEVIATIONS = 5
"""How far beyond chance a sign must be."""
_MENDS = 'use noise="auto" if the detector has not, or else calibrate(detector, noise)'
_SIDE = 512
"""Only this much of a frame is read."""


def causes(worst: Image, other: Image | None) -> tuple[str, ...]:
    """Read from the worst frame and, if there is one, another."""
    ranks, found = _ranks(worst), []
    shared = 0.0 if other is None or other.shape != worst.shape else _link(ranks, _ranks(other))
    across, down = _link(ranks[:, 1:], ranks[:, :-1]), _link(ranks[1:], ranks[:-1])
    if shared > 0.999:
        found.append("the frames are all alike: the noise must draw from the rng it is given")
    elif shared > 0:
        found.append(
            f"the frames share a fixed pattern (correlation {shared:.2f}), whose curves are real: "
            "subtract the mean frame, or mask it"
        )
    if across or down:
        found.append(
            f"neighbouring pixels are correlated ({across:.2f} along x, {down:.2f} along y), "
            f"as after blur, resizing, demosaicing or JPEG: {_MENDS}"
        )
    elif _link(abs(ranks[:, 1:]), abs(ranks[:, :-1])) > 0:
        found.append(f"the noise is stronger in some places: {_MENDS}")
    return tuple(found)


def _ranks(image: Image) -> Floats:
    """The first channel as centred ranks, which heavy tails do not upset. NaN without data."""
    values = image.pixels[:_SIDE, :_SIDE, 0]
    valid = np.ones(values.shape, bool) if image.valid is None else image.valid[:_SIDE, :_SIDE]
    _, which, counts = np.unique(values[valid], return_inverse=True, return_counts=True)
    ranks = np.full(values.shape, np.nan)
    ranks[valid] = (np.cumsum(counts) - counts / 2)[which] - len(which) / 2
    return ranks


def _link(first: Floats, second: Floats) -> float:
    """The correlation, or 0 if chance explains it."""
    known = ~np.isnan(first + second)
    first, second = first[known], second[known]
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return 0.0
    correlation = float(np.corrcoef(first, second)[0, 1])
    return correlation if abs(correlation) * math.sqrt(len(first)) > _DEVIATIONS else 0.0
