"""Level lines before and after `Refine`, on known shapes and on a photograph."""

import numpy as np
import sureline as sl
from panels import panels
from skimage import data
from sureline.scenes import Disc, Polygon, Scene

DETECTOR = sl.MeaningfulBoundaries()
SQUARE = [(20.3, 24.2), (96.1, 12.7), (107.6, 88.5), (31.8, 100.0)]
SCENES = {
    "a disc, σ = 20": (Disc((64, 64), 40, blur=0.8), 20, (36, 36)),
    "a corner, blur 2": (Polygon(SQUARE, blur=2), 5, (26, 30)),
    "a small disc, blur 2": (Disc((64, 64), 8, blur=2), 5, (64, 64)),
}


def draw(ax, title, image, centre, reach):
    DETECTOR(image).plot(ax, color="#ffb000", linewidth=1.2)
    (DETECTOR >> sl.Refine())(image).plot(ax, linewidth=1.2)
    x, y = np.add.outer(centre, [-reach, reach])
    ax.set(title=title, xlim=x, ylim=y[::-1])


with panels("refine.jpg", 4) as axes:
    for ax, (title, (contour, noise, centre)) in zip(axes, SCENES.items(), strict=False):
        scene = Scene((128, 128), [contour], background=80, noise=noise)
        draw(ax, title, scene.render(rng=1), centre, 12)
        scene.curves().plot(ax, color="#00c8ff", linewidth=1, linestyle=":")
    draw(axes[3], "a photograph", data.camera(), (285, 160), 35)
