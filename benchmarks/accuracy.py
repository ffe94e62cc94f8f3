"""Measures how far curves are from known shapes, beside Canny, EdgeDrawing and find_contours.

    python benchmarks/accuracy.py [shapes] [errors] [correlated] [cost]

Prints the tables of docs/measuring.md.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import shapely
import sureline as sl
from bsds_peers import edge_drawing_chains
from report import header, row, seconds
from skimage import data, feature, measure
from sureline.scenes import Disc, Polygon, Scene
from sureline.testing import noises

FRAMES = 20
DARK, CONTRAST = 80, 100
FAMILIES = {"level lines": sl.MeaningfulBoundaries(), "edgels": sl.EdgelContours()}
NEAR = 2.0
"""A peer is judged only on its points within this many pixels of the shape."""


def polar(radius: float | np.ndarray, count: int) -> np.ndarray:
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


SHAPES = {
    "disc": (polar(40, 2000), 0.8),
    "small disc, blur 2": (polar(8, 500), 2),
    "square": (polar(42, 4), 0.8),
    "gear, 24 teeth": (polar(40 + 2 * np.sin(np.arange(576) * np.pi / 12), 576), 0.8),
    "gear, 40 teeth": (polar(40 + np.sin(np.arange(960) * np.pi / 12), 960), 0.8),
}


def frames(shape: str, noise: float) -> list[tuple[np.ndarray, shapely.LinearRing]]:
    """8-bit images of the shape, each turned and shifted at random, with its true outline."""
    (outline, blur), rng, made = SHAPES[shape], np.random.default_rng(0), []
    for _ in range(FRAMES):
        centre, turn = rng.uniform(63, 64, 2), np.exp(2j * np.pi * rng.random())
        turned = outline @ [1, 1j] * turn
        corners = centre + np.column_stack([turned.real, turned.imag])
        contour = (
            Disc(centre, abs(turned[0]), contrast=CONTRAST, blur=blur)
            if "disc" in shape
            else Polygon(corners, contrast=CONTRAST, blur=blur)
        )
        image = Scene((128, 128), [contour], background=DARK, noise=noise).render(rng)
        made.append((image.round().clip(0, 255).astype(np.uint8), shapely.LinearRing(corners)))
    return made


def longest(detector: sl.Detector, image: np.ndarray) -> sl.Curves:
    curves = detector(image)
    return curves[np.argsort(-curves.length)[:1]]


def gaps(points: np.ndarray, truth: shapely.LinearRing) -> np.ndarray:
    return shapely.distance(shapely.points(points), truth)


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else np.nan


def missed(gaps_by_frame: list[np.ndarray]) -> str:
    count = sum(not (frame < NEAR).any() for frame in gaps_by_frame)
    return f" ({count} missed)" if count else ""


def middle_contour(image: np.ndarray) -> np.ndarray:
    """It is told the true middle grey."""
    return max(measure.find_contours(image, DARK + CONTRAST / 2), key=len)[:, ::-1]


PEERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "`find_contours`": middle_contour,
    "Canny": lambda image: np.argwhere(feature.canny(image, 1.5, 40, 80))[:, ::-1],
    "EdgeDrawing": lambda image: np.concatenate([np.empty((0, 2)), *edge_drawing_chains(image)]),
}


def shapes() -> None:
    """The root mean square distance of the points from the shape, before and after `Refine`.

    A frame is missed if no point comes within `NEAR` of the shape. Misses are counted in the cell.
    """
    header("Shape", "σ", *FAMILIES, *PEERS)
    for shape in SHAPES:
        for noise in (0, 5) if "small" in shape else (0, 5, 20):
            images, cells = frames(shape, noise), []
            for family in FAMILIES.values():
                before, after = (
                    [gaps(longest(d, u).points, truth) for u, truth in images]
                    for d in (family, family >> sl.Refine())
                )
                figures = (f"{rms(np.concatenate(found)):.3f}" for found in (before, after))
                cells.append(" → ".join(figures) + missed(after))
            for peer in PEERS.values():
                by_frame = [gaps(peer(u), truth) for u, truth in images]
                found = np.concatenate(by_frame)
                cells.append(f"{rms(found[found < NEAR]):.3f}{missed(by_frame)}")
            row(shape, noise, *cells)


def errors() -> None:
    """The observed error over the reported one, for each family."""
    header("Shape", "σ = 2", "σ = 5", "σ = 20")
    for shape in "disc", "square", "gear, 24 teeth", "gear, 40 teeth":
        cells = []
        for noise in 2, 5, 20:
            images, ratios = frames(shape, noise), []
            for family in FAMILIES.values():
                found = [(longest(family >> sl.Refine(), u), truth) for u, truth in images]
                by_frame = [gaps(curves.points, truth) for curves, truth in found]
                observed = np.concatenate(by_frame)
                reported = np.concatenate([curves.position_error for curves, _ in found])
                ratio = rms(observed[reported > 0]) / rms(reported[reported > 0])
                ratios.append(f"{ratio:.2f}{missed(by_frame)}")
            cells.append(", ".join(ratios))
        row(shape, *cells)


def correlated() -> None:
    """The error of `outlines` on discs after a chain, and that over the reported one."""
    chains = {
        "blur 1": partial(noises.blurred, sigma=1),
        "blur 2": partial(noises.blurred, sigma=2),
        "JPEG 75": partial(noises.jpeg, quality=75),
        "JPEG 50": partial(noises.jpeg, quality=50),
        "JPEG 20": partial(noises.jpeg, quality=20),
        "demosaiced": noises.demosaiced,
    }
    centre, rng = np.array([63.7, 64.2]), np.random.default_rng(1)
    header("Radius, σ", *chains)
    for radius, noise in product((12, 40), (5, 10, 20)):
        scene = Scene((128, 128), [Disc(centre, radius, contrast=CONTRAST)], DARK, noise)
        cells = []
        for chain in chains.values():
            found = [longest(sl.Outlines(), chain(scene.render)(rng)) for _ in range(FRAMES)]
            both = sl.Curves.concatenate(found)
            observed, reported = np.hypot(*(both.points - centre).T) - radius, both.position_error
            cells.append(f"{rms(observed):.2f}, {rms(observed) / rms(reported[reported > 0]):.2f}")
        row(f"{radius}, {noise}", *cells)


def cost() -> None:
    """The time of `Refine` over that of the detection before it."""
    detectors = {**FAMILIES, "`detect`": sl.Contours(), "`outlines`": sl.Outlines()}
    header("Image", *detectors)
    for load in data.coins, data.camera, data.astronaut, data.retina:
        image = load()
        shares = [
            seconds(sl.Refine(), d(image), image) / seconds(d, image) for d in detectors.values()
        ]
        row(load.__name__, *(f"{share:.2f}" for share in shares))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (shapes, errors, correlated, cost)}
    for name in sys.argv[1:] or tables:
        tables[name]()
