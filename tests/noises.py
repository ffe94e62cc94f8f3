"""Independent noises of many laws: `rng, shape -> image`."""

import numpy as np


def _bytes(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


def _impulses(rng, image, share):
    return np.where(rng.random(image.shape) < share, 255 * rng.integers(0, 2, image.shape), image)


NOISES = {
    "gaussian 0.3": lambda rng, shape: _bytes(rng.normal(128, 0.3, shape)),
    "gaussian 2": lambda rng, shape: _bytes(rng.normal(128, 2, shape)),
    "gaussian 10": lambda rng, shape: _bytes(rng.normal(128, 10, shape)),
    "gaussian 50": lambda rng, shape: _bytes(rng.normal(128, 50, shape)),
    "gaussian float": lambda rng, shape: rng.normal(0, 1, shape),
    "uniform": lambda rng, shape: rng.integers(0, 256, shape, np.uint8),
    "binary": lambda rng, shape: rng.random(shape) < 0.5,
    "poisson 0.05": lambda rng, shape: rng.poisson(0.05, shape),
    "poisson 1": lambda rng, shape: rng.poisson(1, shape),
    "laplace": lambda rng, shape: _bytes(rng.laplace(128, 10, shape)),
    "cauchy": lambda rng, shape: _bytes(128 + 3 * rng.standard_cauchy(shape)),
    "cauchy float": lambda rng, shape: rng.standard_cauchy(shape),
    "salt and pepper": lambda rng, shape: _bytes(_impulses(rng, np.full(shape, 128), 0.01)),
    "impulses": lambda rng, shape: _bytes(_impulses(rng, rng.normal(128, 5, shape), 0.02)),
}
