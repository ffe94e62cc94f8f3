"""Measures segments, ellipses and corners beside OpenCV's, for docs/gauging.md.

    python benchmarks/geometry.py [--lines FOLDER] [--ellipses FOLDER] [--boards FOLDER]

A folder of lines or of ellipses has a CSV of labels beside each image. The boards are the
`left*.jpg` or `right*.jpg` among OpenCV's samples.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import sureline as sl
from bsds_peers import grey, run_edge_drawing
from geometry_scores import ellipse_scores, segment_scores
from PIL import Image
from report import header, row, seconds
from sureline.scenes import Polygon, Scene

type Finder = Callable[[np.ndarray], np.ndarray]

BOARD = 9, 6


def labelled(folder: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    images = sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))
    return [
        (np.asarray(Image.open(path)), np.loadtxt(path.with_suffix(".csv"), delimiter=","))
        for path in images
    ]


def our_segments(image: np.ndarray) -> np.ndarray:
    found = sl.segments(image)
    return np.hstack([found.start, found.end])


def edlines(image: np.ndarray) -> np.ndarray:
    """With its default parameters, which score higher here than its parameter-free mode."""
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(grey(image))
    return detector.detectLines().reshape(-1, 4).astype(float)


def lsd(image: np.ndarray) -> np.ndarray:
    return cv2.createLineSegmentDetector().detect(grey(image))[0].reshape(-1, 4).astype(float)


def our_ellipses(image: np.ndarray) -> np.ndarray:
    found = sl.ellipses(image)
    return np.column_stack([found.center, found.semi_axes, found.orientation])


def edge_drawing_ellipses(image: np.ndarray) -> np.ndarray:
    found = run_edge_drawing(image).detectEllipses()
    x, y, radius, a, b, degrees = np.reshape([] if found is None else found, (-1, 6)).T
    return np.column_stack([x, y, radius + a, radius + b, np.radians(degrees)])


def compare(folder: Path, score: Callable[..., dict[str, float]], **finders: Finder) -> None:
    images = labelled(folder)
    for index, (name, finder) in enumerate(finders.items()):
        scores = score([(finder(image), truth) for image, truth in images])
        if not index:
            header("", *scores, "ms")
        time = np.mean([seconds(finder, image) for image, _ in images[:: len(images) // 4]])
        row(name, *map(float, scores.values()), round(1000 * time, 1))


def corner_sub_pix(image: np.ndarray, seeds: np.ndarray, half: int = 5) -> np.ndarray:
    until = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 100, 1e-4
    return cv2.cornerSubPix(image, np.float32(seeds), (half, half), (-1, -1), until).reshape(-1, 2)


def reprojection_error(corners: list[np.ndarray], shape: tuple[int, ...]) -> float:
    """With the board's own points solved for too, since no print is exact."""
    board = np.float32([[x, y, 0] for y in range(BOARD[1]) for x in range(BOARD[0])])
    seen = [np.float32(each) for each in corners]
    return cv2.calibrateCameraRO([board] * len(seen), seen, shape[::-1], BOARD[0] - 1, None, None)[
        0
    ]


def chessboards(folder: Path) -> None:
    header("Camera", "`corners`", "`cornerSubPix`, 11 px", "15 px", "Corners missed")
    for camera in "left", "right":
        images = [cv2.imread(str(path), 0) for path in sorted(folder.glob(f"{camera}??.jpg"))]
        seeds = [cv2.findChessboardCorners(image, BOARD)[1].reshape(-1, 2) for image in images]
        peer = [
            list(map(corner_sub_pix, images, seeds, [half] * len(seeds), strict=True))
            for half in (5, 7)
        ]
        ours = [sl.corners(image, near).xy for image, near in zip(images, seeds, strict=True)]
        missed = int(np.isnan(ours).any(axis=2).sum())
        errors = (
            reprojection_error(each, images[0].shape)
            for each in (list(np.where(np.isnan(ours), seeds, ours)), *peer)
        )
        row(camera, *errors, missed)


def drawn_corners() -> None:
    """The root mean square error over 40 tips, with contrast 100, blur 1 and noise 3."""
    header("Angle", "`corners`", "Observed over reported", "Missed", "`cornerSubPix`")
    rng = np.random.default_rng(0)
    for degrees in 45, 60, 90, 120, 150:
        ours, reported, peer = [], [], []
        for _ in range(40):
            tip, turn = rng.uniform(47, 48, 2), rng.uniform(0, 2 * np.pi)
            turns = turn + np.radians([0, degrees / 2, degrees])
            wedge = [tip, *(tip + 90 * np.column_stack([np.cos(turns), np.sin(turns)]))]
            image = Scene((96, 96), [Polygon(wedge)], noise=3).render(rng).round().astype(np.uint8)
            found = sl.corners(image, [tip.round()])
            ours.append(np.hypot(*(found.xy[0] - tip)))
            reported.append(np.hypot(*found.xy_error[0]))
            peer.append(np.hypot(*(corner_sub_pix(image, tip.round()[None])[0] - tip)))
        own, claimed, others = np.sqrt(np.nanmean(np.square([ours, reported, peer]), axis=1))
        row(f"{degrees}°", own, own / claimed, int(np.isnan(ours).sum()), others)


def speed(images: list[np.ndarray]) -> None:
    """Geometric means of the time over that of the contours which the detectors start from."""
    under = sl.EdgelContours(noise="independent")
    detectors = sl.Segments(), sl.Circles(), sl.Ellipses(), sl.Corners()
    header("Time over", *(f"`{type(each).__name__}`" for each in detectors))
    times = np.array(
        [[seconds(d, u) for d in (under, sl.EdgelContours(), *detectors)] for u in images]
    )
    for column, name in enumerate(('`EdgelContours(noise="independent")`', "`EdgelContours()`")):
        row(name, *np.exp(np.log(times[:, 2:] / times[:, [column]]).mean(axis=0)).round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for option in "--lines", "--ellipses", "--boards":
        parser.add_argument(option, type=Path)
    given = parser.parse_args()
    drawn_corners()
    if given.boards:
        chessboards(given.boards)
    if given.lines:
        compare(given.lines, segment_scores, segments=our_segments, EDLines=edlines, LSD=lsd)
    if given.ellipses:
        compare(
            given.ellipses, ellipse_scores, ellipses=our_ellipses, EdgeDrawing=edge_drawing_ellipses
        )
    folders = filter(None, (given.lines, given.ellipses))
    if images := [grey(image) for folder in folders for image, _ in labelled(folder)[::7]]:
        speed(images)
