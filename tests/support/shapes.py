"""Drawn parts with known geometry."""

import numpy as np
import shapely
from sureline.scenes import Polygon, Scene

CENTRE = np.array([63.3, 64.6])


def rim(a, b=None, turn=0.0, centre=CENTRE, count=360, span=2 * np.pi):
    angles = np.linspace(0, span, count, endpoint=False)
    points = (a * np.cos(angles) + 1j * (b or a) * np.sin(angles)) * np.exp(1j * turn)
    return centre + np.column_stack([points.real, points.imag])


def drawn(*outlines, noise=3, seed=0, shape=(128, 128), contrasts=None):
    """Each outline is an array of corners or a shapely polygon."""
    corners = [o.exterior.coords[:-1] if isinstance(o, shapely.Polygon) else o for o in outlines]
    pairs = zip(corners, contrasts or [100] * len(corners), strict=True)
    polygons = [Polygon(each, contrast=contrast) for each, contrast in pairs]
    return Scene(shape, polygons, 60, noise).render(seed).round()


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
