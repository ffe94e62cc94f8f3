"""Pictures whose true boundaries are known, because they were cut and pasted."""

import numpy as np
from scipy import ndimage
from skimage import data
from skimage.transform import resize

SHAPE = (240, 300)


def horse():
    return resize(data.horse() == 0, SHAPE, order=0).astype(int)


def phantom():
    """An ellipse with three more inside it."""
    greys = resize(data.shepp_logan_phantom(), SHAPE, order=0, anti_aliasing=False)
    head = ndimage.binary_fill_holes(greys > 0)
    return np.select([~head, greys < 0.05, abs(greys - 0.3) < 0.05], [0, 2, 3], 1)


def cells():
    """A Voronoi diagram: straight boundaries that meet at junctions."""
    seeds = np.array([(50, 60), (40, 220), (130, 150), (200, 50), (190, 250)])
    return np.linalg.norm(np.indices(SHAPE).T[..., None, :] - seeds, axis=-1).argmin(axis=-1).T


def _fills():
    """Parts of photographs that hold texture or shading, and no object's outline."""
    tinted = [
        (data.grass(), (0.5, 0.8, 0.35)),
        (data.moon(), (1.5, 1.5, 1.6)),
        (data.gravel(), (0.9, 0.75, 0.6)),
        (data.brick(), (1.2, 0.6, 0.5)),
    ]
    fills = [grey[..., None] * tint for grey, tint in tinted]
    fills += [data.retina()[800:, 500:], data.immunohistochemistry()]
    return [fill[: SHAPE[0], : SHAPE[1]].astype(float) for fill in fills]


def mosaics():
    """Each 8-bit colour picture, with the (row, column) pixels of its boundaries."""
    fills = _fills()
    for labels in horse(), phantom(), cells():
        edges = np.zeros(SHAPE, bool)
        edges[:-1] |= labels[:-1] != labels[1:]
        edges[:, :-1] |= labels[:, :-1] != labels[:, 1:]
        for first in range(len(fills)):
            picture = sum(
                ndimage.gaussian_filter(1.0 * (labels == label), 0.7)[..., None]
                * fills[(first + label) % len(fills)]
                for label in np.unique(labels)
            )
            yield picture.round().clip(0, 255).astype(np.uint8), edges
