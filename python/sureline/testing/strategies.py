"""Hypothesis strategies for small images and edgel graphs. They need hypothesis installed."""

from contextlib import suppress
from itertools import permutations

import numpy as np
from hypothesis import strategies as st

from sureline._arrays import Array
from sureline._detectors.edgels.edgels import Edgels
from sureline._detectors.edgels.graph import EdgelGraph
from sureline.scenes import Disc, Scene

__all__ = ["edgel_graphs", "images"]

_generators = st.integers(0, 2**32).map(np.random.default_rng)
_LONGEST_ARC = 3.0


@st.composite
def images(draw: st.DrawFn, max_side: int = 32, *, colour: bool = True) -> Array:
    """Discs under noise or on plateaus full of ties, of several dtypes. Floats may hold NaN."""
    rng, sides = draw(_generators), st.integers(1, max_side)
    shape = draw(sides), draw(sides)
    discs = [
        Disc(
            (rng.uniform(0, shape[1]), rng.uniform(0, shape[0])),
            rng.uniform(1, 1 + max(shape) / 2),
            contrast=rng.uniform(-100, 100),
            blur=rng.uniform(0.3, 2),
        )
        for _ in range(draw(st.integers(0, 3)))
    ]
    scene = Scene(shape, discs, background=128, noise=draw(st.sampled_from([0, 1, 10, 50])))
    step = draw(st.sampled_from([1, 16, 128]))
    image: Array = np.clip(np.round(scene.render(rng) / step) * step, 0, 255)
    if colour and draw(st.booleans()):
        image = np.dstack([image, scene.render(rng).clip(0, 255), image[::-1]])
    image = image.astype(draw(st.sampled_from([np.uint8, np.uint16, np.int32, np.float32, float])))
    if image.dtype.kind == "f":
        image[rng.random(shape) < draw(st.sampled_from([0, 0.02, 0.3]))] = np.nan
    return image


@st.composite
def edgel_graphs(draw: st.DrawFn, max_edgels: int = 14) -> EdgelGraph:
    """Valid graphs, seldom compressible: along a strip, round a ring, or on an exact lattice."""
    rng, count = draw(_generators), draw(st.integers(0, max_edgels))
    along, across = rng.uniform(0, count / 1.5, count), rng.uniform(0, 2, count)
    theta = rng.normal(0, draw(st.sampled_from([0.2, 0.8])), count)
    xy, layout = np.column_stack([along, across]), draw(st.sampled_from(["strip", "ring", "grid"]))
    if layout == "ring":
        angles = rng.uniform(0, 2 * np.pi, count)
        xy = (count / 10 + across[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
        theta += angles + np.pi / 2
    elif layout == "grid":
        xy, theta = np.round(2 * xy) / 2, np.zeros(count)
    likelihood, scale = rng.integers(0, 4, count), rng.integers(0, 16, count) / 8
    edgels = Edgels(xy, theta, likelihood=likelihood, scale=scale * draw(st.integers(0, 1)))
    arcs = []
    for arc in permutations(range(count), 2):
        if np.hypot(*(xy[arc[0]] - xy[arc[1]])) < _LONGEST_ARC:
            with suppress(ValueError):  # the arc is not valid
                arcs += EdgelGraph(edgels, [arc]).arcs.tolist()
    return EdgelGraph(edgels, arcs)
