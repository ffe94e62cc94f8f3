"""The pictures of `level-lines.md`."""

from functools import partial

import numpy as np
import sureline as sl
from matplotlib.axes import Axes
from panels import panels
from scipy import ndimage
from skimage import data, feature

CAMERA = data.camera()
Boundaries = sl.MeaningfulBoundaries

paper = partial(sl.MeaningfulBoundaries, noise="independent")


def show(axes: Axes, title: str, curves: sl.Curves, over_image: bool = True) -> None:
    style = {} if over_image else {"color": "black", "linewidth": 0.4}
    curves.plot(axes, image=over_image, **style)
    axes.set_title(f"{title}: {len(curves):,}")


def maximal() -> None:
    with panels("maximal.jpg", 3) as (left, middle, right):
        show(left, "Meaningful lines", Boundaries(select="all")(CAMERA), False)
        show(middle, "Maximal", Boundaries()(CAMERA), False)
        show(right, "Maximal, on the image", Boundaries()(CAMERA))


def reconstruction() -> None:
    curves = Boundaries()(CAMERA)
    images = {f'fill="{fill}"': sl.reconstruct(curves, CAMERA, fill) for fill in ("mean", "level")}
    with panels("reconstruction.jpg", 3) as row:
        for axes, (title, image) in zip(row, ({"Image": CAMERA} | images).items(), strict=True):
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set_title(title)


def scales() -> None:
    noisy = np.random.default_rng(0).normal(CAMERA, 30)
    with panels("scales.jpg", 3) as row:
        for axes, count in zip(row, (1, 2, 4), strict=True):
            show(axes, f"scales={count}", Boundaries(sl.Contrast(count))(noisy))


def local() -> None:
    with panels("local.jpg", 2) as row:
        for axes, select in zip(row, ("maximal", "local"), strict=True):
            show(axes, f'select="{select}"', Boundaries(select=select)(CAMERA))


def regularity() -> None:
    with panels("regularity.jpg", 3) as row:
        criteria = {"Contrast": sl.Contrast(), "Regularity": sl.Regularity()}
        criteria["Both"] = sl.Contrast() & sl.Regularity()
        for axes, (title, criterion) in zip(row, criteria.items(), strict=True):
            show(axes, title, Boundaries(criterion)(CAMERA), False)


def clean_up() -> None:
    curves = Boundaries()(CAMERA)
    with panels("clean-up.jpg", 3) as (left, *others):
        show(left, "Maximal", curves, False)
        for axes, step in zip(others, (sl.CleanUp(1), sl.CleanUp(5)), strict=True):
            title = f"μ = {step.min_gradient:g}, L = {step.shortest_piece(CAMERA):g}"
            show(axes, title, step(curves, CAMERA), False)


def junction() -> None:
    y, x = np.indices((120, 120)) - 59.5
    steps = np.where(y + x / 5 < 0, 210, np.where(x < y / 4, 40, 90)).astype(float)
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(steps, 1), 1.5).round()
    with panels("junction.jpg", 2) as (left, right):
        Boundaries()(image).plot(left, linewidth=2)
        right.imshow(image, cmap="gray")
        right.plot(*np.nonzero(feature.canny(image, 2, 10, 20))[::-1], "rs", markersize=7)
        for axes, title in (left, "Meaningful boundaries"), (right, "Canny"):
            axes.set(title=title, xlim=(45, 74), ylim=(74, 45))


if __name__ == "__main__":
    for draw in maximal, reconstruction, scales, local, regularity, clean_up, junction:
        draw()
