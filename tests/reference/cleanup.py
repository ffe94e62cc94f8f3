"""Clean-up, a point at a time."""

import math
from itertools import count, groupby

import numpy as np
from sureline._tables import level_lines as tables

from reference.lines import default_levels


def is_weak(gradient, cell, mu):
    # `Gradient.of` holds 6·|Du|².
    return gradient.of[cell] <= 6 * mu**2 * (1 + 1e-9)


def shortest_piece(image, gradient, mu, eps):
    """L(μ), or None if it is past the table."""
    share = np.mean([not is_weak(gradient, cell, mu) for cell in gradient.counted])
    law = np.array(tables.length_counts(), float)
    points = np.arange(len(law))
    above = image[..., None] > default_levels(image)
    crossings = sum(np.diff(above, axis=axis).sum() for axis in (0, 1))
    subcurves = crossings / 2 * (law @ points**2) / (law @ points)
    weights = share**points * law
    for length in count():
        first = math.ceil((length + 0.5) / 2)
        if first >= len(law):
            return None
        if not share or subcurves * weights[first:].sum() / weights.sum() < eps:
            return length


def pieces(line, gradient, mu, shortest):
    weak = [is_weak(gradient, cell, mu) for cell in line.cells]
    if not any(weak):
        return [line.xy]
    points, beyond = list(line.xy), [weak[-1], weak[0]] if line.closed else [False, False]
    is_deleted = np.logical_or([beyond[0], *weak], [*weak, beyond[1]]).tolist()
    if line.closed:
        start = is_deleted.index(True)
        points, is_deleted = (each[start:-1] + each[:start] for each in (points, is_deleted))
    runs = groupby(zip(is_deleted, points, strict=True), lambda pair: pair[0])
    runs = [np.array([point for _, point in run]) for deleted, run in runs if not deleted]
    lengths = [np.hypot(*np.diff(run, axis=0).T).sum() for run in runs]
    return [
        run for run, length in zip(runs, lengths, strict=True) if length > max(shortest - 1e-9, 0)
    ]
