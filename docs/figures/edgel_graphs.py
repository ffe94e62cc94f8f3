"""The pictures of `edgel-graphs.md`."""

import numpy as np
import sureline as sl
from matplotlib import colormaps
from matplotlib.axes import Axes
from panels import panels
from skimage import data
from sureline.scenes import Disc, Line, Scene


def draw_apart(axes: Axes, curves: sl.Curves, title: str) -> None:
    """Each curve in a colour of its own."""
    curves[:0].plot(axes)
    for index, curve in enumerate(curves):
        axes.plot(*curve.xy.T, color=colormaps["Set1"](index % 8), linewidth=2)
    axes.set_title(f"{title}: {len(curves):,}")


def stages() -> None:
    image = data.camera()[125:175, 225:285]
    graph = sl.EdgelGraph.from_image(image)
    compressed = graph.compress()
    with panels("edgel-stages.jpg", 3, 2, aspect=1.2) as axes:
        axes[0].imshow(image, cmap="gray")
        axes[0].set_title("Image")
        graph.plot(axes[1], arcs=False).set_title(f"Edgels: {len(graph.edgels)}")
        graph.plot(axes[2], edgels=False).set_title(f"Valid arcs: {len(graph.arcs)}")
        compressed.plot(axes[3], edgels=False).set_title(f"Compressed: {len(compressed.arcs)}")
        draw_apart(axes[4], compressed.cover(), "Cover")
        draw_apart(axes[5], sl.EdgelContours()(image), "Contours")


def scale_space() -> None:
    sharp = Line((50, 50), 0.3, contrast=80, blur=0.6)
    shadow = Line((50, 50), 0.3 + np.pi / 3, contrast=60, blur=4)
    crossing = Scene((100, 100), [sharp, shadow], noise=2).render(0)
    faint = Scene((100, 100), [Disc((50, 50), 35, blur=2)], noise=50).render(0)
    with panels("edgel-scale-space.jpg", 3) as (left, middle, right):
        draw_apart(left, sl.EdgelContours()(crossing), "In the plane")
        draw_apart(middle, sl.EdgelContours(scale_space=True)(crossing), "In scale space")
        draw_apart(right, sl.EdgelContours()(faint), "SNR 2, blur 2")


if __name__ == "__main__":
    stages()
    scale_space()
