"""A confidence interval for the mean of counts that come in bundles.

If values X ≥ 0 are independent with a mean of at most m, a gambler who stakes a share λ of her
wealth on each X/m cannot expect to gain: ∏(1 − λ + λX/m) has a mean of at most 1, and so has its
average over several λ. By Markov's inequality it reaches 1/risk with a chance of at most `risk`.
The means at which it does are ruled out. That gives the lower end, whatever the law of the counts.

No sample can rule out a rare, huge bundle, so the upper end needs a ceiling on the count of a
frame. It is the same bet, on what each count leaves below that ceiling.
"""

import math

import numpy as np

from sureline._arrays import Array, Floats, Ints

_STAKES = 0.5 ** np.arange(12)[:, None]
_WEIGHTS = 1 / np.arange(1, 13) / math.fsum(1 / np.arange(1, 13))
_LEAST_CEILING = 10


def mean_interval(counts: Ints, risk: float, eps: float) -> tuple[float, float]:
    """Each end is wrong with a chance of at most `risk`; the upper one if no frame can have more
    than 10 false alarms, or twice the most seen, or twice `eps`."""
    values, repeats = np.unique(counts, return_counts=True)
    ceiling = max(_LEAST_CEILING, 2 * float(values[-1]), 2 * eps)
    return _least_mean(values, repeats, risk), ceiling - _least_mean(
        ceiling - values, repeats, risk
    )


def _least_mean(values: Array, repeats: Ints, risk: float) -> float:
    low, high = 0.0, float(np.average(values, weights=repeats))
    for _ in range(30 if high else 0):
        middle = (low + high) / 2
        is_ruled_out = _log_wealth(values / middle, repeats) >= -math.log(risk)
        low, high = (middle, high) if is_ruled_out else (low, middle)
    return low


def _log_wealth(payouts: Floats, repeats: Ints) -> float:
    gains = np.log(np.maximum(1 - _STAKES + _STAKES * payouts, 1e-300)) @ repeats
    return float(np.logaddexp.reduce(gains + np.log(_WEIGHTS)))
