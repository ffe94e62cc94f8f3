"""What `Certify` keeps of `detect`'s curves, what it costs, and what it leaves of noise.

Prints the tables of docs/certify.md: `python benchmarks/certify.py [FOLDER]`. FOLDER is BSDS500's,
with `images/val/*.jpg`; every fifth of those is used.
"""

import argparse
from pathlib import Path

import numpy as np
import skimage.data
import sureline as sl
from report import header, in_turn, row
from sureline.testing import false_alarms, noises

PHOTOGRAPHS = ["astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel"]
PHOTOGRAPHS += ["hubble_deep_field", "immunohistochemistry", "moon", "page", "rocket", "text"]

DETECT = sl.Contours()


def measured(pixels: np.ndarray, detector: sl.Detector = DETECT) -> list[float]:
    """The percentages of curves and of length kept; the best times in ms, taken in turns."""
    found = detector(pixels)
    kept = sl.Certify()(found, pixels)
    best = np.array(in_turn(lambda: detector(pixels), lambda: sl.Certify()(found, pixels)))
    shares = [len(kept) / len(found), kept.length.sum() / found.length.sum(), best[1] / best[0]]
    return [*(100 * share for share in shares), *(1000 * best)]


def photographs(folder: Path | None) -> None:
    header(
        "Image",
        "Curves kept, %",
        "Length kept, %",
        "Time added, %",
        "`detect`, ms",
        "`Certify`, ms",
    )
    for name in PHOTOGRAPHS:
        row(name, *(f"{each:.1f}" for each in measured(getattr(skimage.data, name)())))
    if folder is not None:
        paths = sorted((folder / "images/val").glob("*.jpg"))[::5]
        if not paths:
            raise SystemExit(f"there are no images in {folder}/images/val")
        table = np.array([measured(sl.Image(path).pixels) for path in paths])
        row(f"{len(paths)} of BSDS500, median", *(f"{x:.1f}" for x in np.median(table, axis=0)))
        passed, least = np.count_nonzero(table[:, 1] >= 95), table[:, 1].min()
        print(f"\n{passed} of those keep 95% of their length or more; the least is {least:.1f}%.")


def other_detectors() -> None:
    """A curve that fails is searched to its end, so the cost follows what is dropped."""
    detectors = {"`outlines`": sl.Outlines(), "`MeaningfulBoundaries()`": sl.MeaningfulBoundaries()}
    names = ["camera", "coins", "chelsea", "page", "rocket"]
    header("Length kept / time added, %", *names)
    for title, detector in detectors.items():
        table = [measured(getattr(skimage.data, name)(), detector) for name in names]
        row(title, *(f"{each[1]:.0f} / {each[2]:.0f}" for each in table))


def noise() -> None:
    """The paper's own rule does not keep its bound, so it gives `Certify` something to refuse."""
    detector = sl.MeaningfulBoundaries(sl.Contrast(published=True), select="all")
    header("Noise", "Curves a frame", "After `Certify()`")
    for name, law in [("Laplace", noises.laplace()), ("Salt and pepper", noises.salt_and_pepper())]:
        row(name, *(false_alarms(each, law).mean for each in (detector, detector >> sl.Certify())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    photographs(parser.parse_args().folder)
    other_detectors()
    noise()
