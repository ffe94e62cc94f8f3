"""An image simplified to some of its level lines."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Floats
from sureline._checks import one_of
from sureline._curves.curves import Curves, checked_curves
from sureline._io.image import ImageLike, as_image
from sureline._io.pixels import ChannelAxis


def reconstruct(
    curves: Curves,
    image: ImageLike,
    fill: Literal["mean", "level"] = "mean",
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Floats:
    """The image made flat between the curves, as float64 with NaN where it has no data.

    Each pixel belongs to the smallest curve around it. A curve from border to border encloses its
    smaller side, and any other open curve nothing.

    `fill="mean"` gives each curve's pixels their mean, in every channel, with the channels last.
    `fill="level"` gives them the image's luminance just inside the curve's `level`, so that all the
    level lines restore every level set. Pixels outside all curves get their mean.
    """
    one_of("fill", fill, ("mean", "level"))
    checked = as_image(image, mask, channel_axis)
    checked_curves(curves)._check_drawn_on(checked)
    if fill == "level" and np.isnan(curves.level).any():
        raise ValueError('fill="level" needs level lines; use fill="mean" for other curves')

    # The last two faces are the pixels without data and, as index -1, those outside all curves.
    faces = _core.innermost(curves, checked.shape)
    if checked.valid is not None:
        faces[~checked.valid] = len(curves)
    means = _means(faces.ravel() % (len(curves) + 2), checked.pixels, len(curves) + 2)
    means[len(curves)] = np.nan
    if fill == "mean":
        return (means[:, 0] if means.shape[1] == 1 else means)[faces]
    values: Floats = np.average(means, axis=1, weights=_core.luminance_weights(checked))
    values[:-2] = _core.values_inside(curves, np.ascontiguousarray(curves.level), checked)
    return values[faces]


def _means(faces: Array, pixels: Floats, count: int) -> Floats:
    channels = pixels.reshape(-1, pixels.shape[2]).T
    sums = np.stack([np.bincount(faces, channel, count) for channel in channels], axis=1)
    return sums / np.maximum(np.bincount(faces, minlength=count), 1)[:, None]
