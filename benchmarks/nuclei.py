"""Counting nuclei: pooled F1 at an IoU of 0.5, beside a threshold and a watershed.

`python benchmarks/nuclei.py FOLDER [SET ...] [--peers]`. FOLDER holds `SET/images/*.png`, of bright
nuclei, and `SET/labels/*.png`, in which each nucleus has a number of its own and the rest is 0.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import sureline as sl
from PIL import Image
from report import header, row
from scipy import ndimage
from skimage import feature, filters, segmentation

LEAST_AREA = 15
"""In px². Anything no larger is debris, for every method."""


def examples(folder: str | Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each image of one set, with its labels."""
    for path in sorted(Path(folder, "images").glob("*.png")):
        with Image.open(path) as image, Image.open(Path(folder, "labels", path.name)) as labels:
            yield np.asarray(image), np.asarray(labels)


def counts(found: np.ndarray, truth: np.ndarray) -> tuple[int, int, int]:
    """How many objects match, were found, and are true, in two label images.

    Two match if their IoU is over 0.5, which an object can have with only one other.
    """
    found_areas, true_areas = np.bincount(found.ravel()), np.bincount(truth.ravel())
    both = (found > 0) & (truth > 0)
    pairs = found[both].astype(np.int64) * len(true_areas) + truth[both]
    pairs, shared = np.unique(pairs, return_counts=True)
    unions = found_areas[pairs // len(true_areas)] + true_areas[pairs % len(true_areas)] - shared
    matched = np.count_nonzero(2 * shared > unions)
    return matched, np.count_nonzero(found_areas[1:]), np.count_nonzero(true_areas[1:])


def pooled_f1(each: Iterable[tuple[int, int, int]]) -> float:
    matched, found, true = np.sum(list(each), axis=0)
    return float(2 * matched / (found + true))


def nuclei(curves: sl.Curves) -> np.ndarray:
    """The labels of the outermost bright curves, filled."""
    is_nucleus = (curves.depth == 0) & (curves.polarity > 0) & (curves.area > LEAST_AREA)
    return curves[is_nucleus].to_labels()


def otsu_and_watershed(
    image: np.ndarray, threshold: Callable[[np.ndarray], float] = filters.threshold_otsu
) -> np.ndarray:
    """The usual recipe. The markers are kept half a typical radius apart, and 3 px at least."""
    smooth = ndimage.gaussian_filter(np.atleast_3d(image)[..., :3].mean(axis=2), 1)
    mask = ndimage.binary_fill_holes(smooth > threshold(smooth))
    distance = ndimage.distance_transform_edt(mask)
    apart = max(3, round(np.percentile(distance[mask], 95) / 2)) if mask.any() else 3
    peaks = feature.peak_local_max(
        ndimage.gaussian_filter(distance, 1), apart, exclude_border=False
    )
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, markers, mask=mask)
    return np.where(np.bincount(labels.ravel())[labels] > LEAST_AREA, labels, 0)


def before_and_after(curves: sl.Curves, image: np.ndarray) -> list[np.ndarray]:
    return [nuclei(curves), nuclei(sl.Split()(curves, image))]


def merged_labels(truth: np.ndarray) -> list[np.ndarray]:
    """`Split` without a detector's errors: on the outlines of the true nuclei, as one mask."""
    mask = ndimage.gaussian_filter((truth > 0) * np.uint8(255), 0.8)
    return before_and_after(sl.Close()(sl.level_lines(mask, [127.5]), mask), mask)


def labellings(image: np.ndarray, truth: np.ndarray, with_peers: bool) -> list[np.ndarray]:
    found = before_and_after(sl.Outlines(close=True)(image), image)
    return [*found, otsu_and_watershed(image), *merged_labels(truth)] if with_peers else found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", metavar="SET", default=["fluorescence", "nih3t3"])
    parser.add_argument("--peers", action="store_true", help="add the slower columns")
    arguments = parser.parse_args()
    peers = ["Otsu and a watershed", "True nuclei, merged", "`>> Split()`"] * arguments.peers
    header("Set", "Images", "`Outlines(close=True)`", "`>> Split()`", *peers)
    for name in arguments.sets:
        table = [
            [counts(found, truth) for found in labellings(image, truth, arguments.peers)]
            for image, truth in examples(arguments.folder / name)
        ]
        if not table:
            raise SystemExit(f"there are no images in {arguments.folder / name / 'images'}")
        row(name, len(table), *(f"{pooled_f1(each):.3f}" for each in zip(*table, strict=True)))
