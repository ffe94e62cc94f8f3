"""How much of a known contour one edgel path covers, against signal-to-noise ratio and blur.

Prints the tables of docs/edgel-graphs.md: `python benchmarks/edgel_coverage.py [scenes]`.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import shapely
import sureline as sl
from numpy.typing import ArrayLike
from report import header, row
from skimage import data
from sureline.scenes import Disc, Line, Scene, distances

SNRS = (2, 3, 5, 10, 30)
BLURS = (1, 2, 4)
X0 = 0.75
W = 0.75


def scenes(snr: int, blur: int, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of a line and a disc of radius 40, each as its true points and a noisy image."""
    rng = np.random.default_rng([snr, blur])
    for _ in range(count):
        centre, look = tuple(rng.uniform(60, 68, 2)), {"contrast": 100, "blur": blur}
        for contour in Line(centre, rng.uniform(0, 2 * np.pi), **look), Disc(centre, 40, **look):
            scene = Scene((128, 128), [contour], noise=100 / snr)
            yield scene.curves()[0].xy, scene.render(rng)


def detection(
    truth: np.ndarray, image: np.ndarray, blur: int
) -> tuple[float, ArrayLike, ArrayLike]:
    """Of the curve that covers the most: its share, squared errors, and relative errors of blur."""
    curves = sl.EdgelContours()(image)
    shares = [np.mean(distances(truth[::2], curve.xy) < max(1.5, blur)) for curve in curves]
    if not any(shares):
        return 0.0, [], []
    best = curves[np.argmax(shares)]
    # A line's last point is up to a step short of the border.
    beyond = np.concatenate([2 * truth[:1] - truth[1], truth, 2 * truth[-1:] - truth[-2]])
    return max(shares), distances(best.xy, beyond) ** 2, np.abs(best.blur / blur - 1)


def is_covered(truth: np.ndarray, image: np.ndarray) -> bool:
    """Theorem 2's event: the whole contour is within X₀ + W of one path of the cover."""
    graph = sl.EdgelGraph.from_image(image).compress()
    cover, bound = graph.cover(), X0 + graph.edgels.width.max(initial=0)
    return any(distances(truth, path.xy).max() < bound for path in cover[cover.length > 100])


def is_followed(truth: np.ndarray, image: np.ndarray) -> bool:
    """The same event for the detector: the whole contour is within X₀ + W of one of its curves."""
    return any(distances(truth, curve.xy).max() < X0 + W for curve in sl.EdgelContours()(image))


def detection_cell(snr: int, blur: int, count: int) -> str:
    shares, errors, blurs = zip(
        *(detection(*s, blur) for s in scenes(snr, blur, count)), strict=True
    )
    if not any(shares):
        return "nothing"
    line, disc = (np.sqrt(np.mean(np.concatenate(errors[kind::2]))) for kind in (0, 1))
    return (
        f"{np.mean(shares[::2]):.2f} / {np.mean(shares[1::2]):.2f}, {line:.3f} / {disc:.3f}, "
        f"{np.median(np.concatenate(blurs)):.1%}"
    )


def share_cell(event: Callable[..., bool], snr: int, blur: int, count: int) -> str:
    covered = [event(*scene) for scene in scenes(snr, blur, count)]
    return f"{np.mean(covered[::2]):.2f} / {np.mean(covered[1::2]):.2f}"


def departures(image: np.ndarray) -> tuple[float, float, int]:
    """The shares of the detector's points within W of a valid arc and of the cover, and the number
    of pairs of its curves that cross."""
    curves, graph = sl.EdgelContours()(image), sl.EdgelGraph.from_image(image)
    points, cover = shapely.points(curves.points), graph.compress().cover()

    def share_near(lines: ArrayLike) -> float:
        near = shapely.STRtree(lines).query(points, "dwithin", distance=W)[0]
        return len(np.unique(near)) / len(points)

    lines = [shapely.LineString(curve.xy) for curve in curves]
    first, second = shapely.STRtree(lines).query(lines, "crosses")
    return (
        share_near(shapely.linestrings(graph.edgels.xy[graph.arcs])),
        share_near([shapely.LineString(path.xy) for path in cover]),
        int(np.sum(first < second)),
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for cell in detection_cell, partial(share_cell, is_covered), partial(share_cell, is_followed):
        header("SNR", *(f"blur {blur}" for blur in BLURS))
        for snr in SNRS:
            row(snr, *(cell(snr, blur, count) for blur in BLURS))
    header("Image", "Within W of a valid arc", "Within W of the cover", "Pairs that cross")
    for load in data.camera, data.coins, data.astronaut:
        near_arcs, near_cover, crossings = departures(load())
        row(load.__name__, f"{near_arcs:.1%}", f"{near_cover:.1%}", crossings)
