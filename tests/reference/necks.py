"""The neck split from its definition, on a fine grid of exact distances."""

import numpy as np
import shapely
from scipy import ndimage

GRID = 0.25
"""In pixels."""


def peaks(polygon, background, ratio, depth):
    """The peaks of the distance to `background` that have a basin of their own, as (x, y).

    The plane is flooded from above, one level at a time. A peak lasts if the flood reaches `ratio`
    of its height, and `depth` below it, without having joined it to a higher one.
    """
    left, top, right, bottom = polygon.bounds
    x, y = np.meshgrid(np.arange(left, right, GRID), np.arange(top, bottom, GRID))
    inside = shapely.contains_xy(polygon, x, y)
    height = np.zeros(x.shape)
    height[inside] = shapely.distance(shapely.points(x[inside], y[inside]), background)
    height += inside * np.random.default_rng(0).random(x.shape) * 1e-9  # no two are equal
    found = []
    for at in zip(*np.nonzero(inside & (height == ndimage.maximum_filter(height, 3))), strict=True):
        level = max(min(ratio * height[at], height[at] - depth), 0)
        flooded = ndimage.label(height > level, np.ones((3, 3)))[0]
        if height[flooded == flooded[at]].max() == height[at]:
            found.append((x[at], y[at]))
    return found
