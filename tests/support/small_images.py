"""Strategies for small images full of ties, plateaus and saddles."""

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage


def _seeded(draw):
    return np.random.default_rng(draw(st.integers(0, 2**32)))


@st.composite
def ties(draw, largest=10):
    """Few values, sometimes in blocks. Squares make some saddles tie and others not."""
    shape = [draw(st.integers(2, largest)) for _ in "yx"]
    block, power = draw(st.integers(1, 3)), draw(st.integers(1, 2))
    values = _seeded(draw).integers(0, draw(st.integers(2, 6)), shape) ** power
    return values.repeat(block, 0).repeat(block, 1)[: shape[0], : shape[1]].astype(np.uint8)


@st.composite
def scenes(draw, largest=22, margin=0):
    """Overlapping boxes and discs, maybe blurred and noisy, with `margin` flat pixels around."""
    rng = _seeded(draw)
    shape = rng.integers(largest // 2, largest + 1, 2)
    y, x = np.indices(shape)
    image = np.zeros(shape)
    for _ in range(draw(st.integers(1, 5))):
        (cy, cx), size = rng.uniform(0, shape), rng.uniform(1.5, largest / 2.5)
        norm = rng.choice([2, np.inf])
        image[np.linalg.norm([y - cy, x - cx], norm, axis=0) < size] += rng.integers(-6, 7)
    image = ndimage.gaussian_filter(image, draw(st.sampled_from([0, 0.6, 1.2])))
    image += rng.normal(0, draw(st.sampled_from([0, 0.3, 0.7])), shape)
    return np.pad(image.round(), margin).astype(int)


@st.composite
def with_masks(draw, images):
    """An image, and maybe a mask with specks and a stripe."""
    image, rng = draw(images), _seeded(draw)
    if draw(st.booleans()):
        return image, None
    valid = rng.random(image.shape) > draw(st.sampled_from([0.01, 0.1]))
    valid[:, rng.integers(image.shape[1])] &= draw(st.booleans())
    return image, valid
