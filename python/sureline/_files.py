"""Reading image files."""

import os

import numpy as np

from sureline._arrays import Array


def read_image(path: str | os.PathLike[str]) -> Array:
    """The pixels of an image file: `(H, W)`, `(H, W, 3)` or `(H, W, 4)`."""
    from PIL import Image

    with Image.open(path) as image:
        return np.asarray(image)
