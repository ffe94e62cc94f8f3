"""One noisy corner, as two other libraries see it, and before and after `Refine`."""

import numpy as np
import sureline as sl
from panels import panels
from skimage import feature, measure
from sureline.scenes import Polygon, Scene

SQUARE = Polygon([(20.3, 24.2), (96.1, 12.7), (107.6, 88.5), (31.8, 100.0)], blur=1.2)
SCENE = Scene((128, 128), [SQUARE], background=80, noise=8)
IMAGE = SCENE.render(rng=1)
DETECTOR = sl.MeaningfulBoundaries()
POINTS = {
    "Canny": np.argwhere(feature.canny(IMAGE, 1.5, 40, 80))[:, ::-1],
    "find_contours": np.concatenate(measure.find_contours(IMAGE, 130))[:, ::-1],
    "MeaningfulBoundaries()": DETECTOR(IMAGE).points,
    "… >> Refine()": (DETECTOR >> sl.Refine())(IMAGE).points,
}

with panels("refine.jpg", len(POINTS)) as axes:
    for ax, (title, points) in zip(axes, POINTS.items(), strict=True):
        SCENE.curves().plot(ax, image=IMAGE, color="#00c8ff")
        ax.plot(*points.T, ".", color="#ff2d55")
        ax.set(title=title, xlim=(17, 33), ylim=(35, 19))
