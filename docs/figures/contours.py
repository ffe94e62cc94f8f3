"""The pictures of `contours.md`."""

import sys
from pathlib import Path

import numpy as np
import sureline as sl
from matplotlib.axes import Axes
from panels import panels
from scipy import ndimage
from skimage import data

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from bsds_peers import canny, edge_drawing, find_contours


def draw(axes: Axes, found: sl.Curves | np.ndarray, title: str) -> None:
    if isinstance(found, np.ndarray):
        axes.imshow(~ndimage.maximum_filter(found, 2), cmap="gray")
    else:
        found.plot(axes, image=False, color="black", linewidth=0.5)
    axes.set_title(title)


def peers() -> None:
    detectors = {
        "detect": sl.detect,
        "Canny": canny,
        "EdgeDrawing": edge_drawing,
        "find_contours": find_contours,
    }
    images = data.camera(), data.astronaut(), data.coffee()[:, 90:490]
    with panels("contours-peers.jpg", 5, 3) as axes:
        for start, image in zip(range(0, 15, 5), images, strict=True):
            axes[start].imshow(image, cmap="gray")
            for column, (name, find) in enumerate(detectors.items(), 1):
                draw(axes[start + column], find(image), "" if start else name)


def ranking() -> None:
    image = data.astronaut()
    with panels("contours-ranking.jpg", 3) as (left, middle, right):
        draw(left, sl.EdgelContours()(image), "EdgelContours()")
        curves = sl.detect(image)
        draw(middle, curves, "detect")
        draw(right, curves[curves.salience > 30], "salience > 30")


def gallery() -> None:
    names = "coins cell immunohistochemistry retina hubble_deep_field text brick logo"
    with panels("contours-gallery.jpg", 4, 2) as row:
        for axes, name in zip(row, names.split(), strict=True):
            image = getattr(data, name)()
            side = min(image.shape[:2])
            sl.detect(image[:side, :side]).plot(axes, color="#00d5ff", linewidth=0.7)


if __name__ == "__main__":
    peers()
    ranking()
    gallery()
