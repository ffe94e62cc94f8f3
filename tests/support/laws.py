"""The shared noises, and those that are hardest on edgels: `rng, shape -> image`."""

import numpy as np
from sureline.testing import noises


def _ramp(rng, shape):
    return np.round(rng.normal(0, 2, shape).T + 1.5 * np.arange(shape[0])).T


def _noisier_quarter(rng, shape):
    image = rng.normal(0, 1, shape)
    image[: shape[0] // 2, : shape[1] // 2] *= 5
    return image


def _dots(share):
    """The same in every channel."""
    return lambda rng, shape: np.broadcast_to(rng.random((*shape[:2], 1)) < share, shape)


def _ready_made(name):
    return lambda rng, shape: noises.independent(shape)[name](rng)


LAWS = {name: _ready_made(name) for name in noises.independent()} | {
    "ramp": _ramp,
    "noisier quarter": _noisier_quarter,
    **{f"binary {share:.1%}": _dots(share) for share in (0.001, 0.01, 0.03, 0.1, 0.25)},
}
