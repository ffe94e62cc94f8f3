"""Small valid graphs of four kinds, each of which reveals different faults."""

from itertools import permutations

import numpy as np
import sureline as sl
from hypothesis import strategies as st
from reference.edgel_graphs import Theory

SCALE_CHANGE = 0.875


def linked(edgels, widest_turn=np.pi / 3, longest=3.0):
    """The graph of all the valid arcs."""
    theory, pairs = Theory(edgels), permutations(range(len(edgels)), 2)
    arcs = [arc for arc in pairs if theory.is_valid(arc, widest_turn, longest, SCALE_CHANGE)]
    return sl.EdgelGraph(edgels, arcs)


def _edgels(rng, xy, theta, width, scale_space):
    """Likelihoods and scales take few values, so that they often tie."""
    count = len(xy)
    return sl.Edgels(
        xy,
        theta,
        width=width,
        likelihood=rng.integers(0, rng.choice([3, 1000]), count),
        scale=rng.integers(0, 16, count) / 8 if scale_space else 0,
        scale_width=rng.choice([1, 1, 1.25], count),
    )


def strip(rng, scale_space=False):
    count = rng.integers(8, 15) + 4 * scale_space
    xy = rng.uniform(0, [8, 2.5], (count, 2))
    return linked(_edgels(rng, xy, rng.normal(0, 0.25, count), 0.75, scale_space))


def wide(rng, scale_space=False):
    count = rng.integers(8, 15) + 4 * scale_space
    xy, theta = rng.uniform(0, [7, 4], (count, 2)), rng.uniform(-1.3, 1.3, count)
    return linked(_edgels(rng, xy, theta, rng.uniform(0.3, 1.5, count), scale_space), 2.5, 4.0)


def ring(rng, scale_space=False):
    count = rng.integers(10, 15)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.5, 0.5, count)) / count
    radii = rng.uniform(1.3, 2.2) + rng.normal(0, 0.35, count)
    xy = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    theta = angles + np.pi / 2 + rng.normal(0, 0.2, count)
    return linked(_edgels(rng, xy, theta, 0.75, scale_space), 1.6, 2.6)


def lattice(rng, scale_space=False):
    """Every coordinate is exact, so segments touch and are collinear."""
    places = rng.choice(24, rng.integers(8, 14) + 4 * scale_space, replace=False)
    xy = np.column_stack([places // 4, places % 4 / 2])
    return linked(_edgels(rng, xy, 0, rng.choice([0.5, 1]), scale_space), longest=2.6)


KINDS = (strip, wide, ring, lattice)
generators = st.integers(0, 2**32).map(np.random.default_rng)
