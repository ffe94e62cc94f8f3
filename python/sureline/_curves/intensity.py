"""An image's values within each region, as columns."""

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._io.image import ImageLike, as_image


def intensity_columns(curves: CurveArrays, source: ImageLike) -> dict[str, Array]:
    image = as_image(source)
    curves._check_shape(image)
    names, in_pixels = image.channel_names, curves._in_pixels()
    if image._present is None:
        summaries = _core.intensities(in_pixels, image).reshape(len(curves), len(names), 5)
        by_channel = list(summaries.swapaxes(0, 1))
    else:  # each channel has its own no-data
        by_channel = [_core.intensities(in_pixels, image.channel(name)) for name in names]
    columns: dict[str, Array] = {}
    for name, summary in zip(names, by_channel, strict=True):
        count, total, scatter, least, greatest = np.where(summary[:, 0] > 0, summary.T, np.nan)
        statistics = {"mean": total / count, "std": np.sqrt(scatter / count)}
        statistics |= {"min": least, "max": greatest, "sum": total}
        # A lone channel that has no name needs none.
        suffix = "" if names == ("0",) else f"_{name}"
        columns |= {f"intensity_{kind}{suffix}": each for kind, each in statistics.items()}
    return columns
