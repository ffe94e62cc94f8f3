"""Agreement with the people who drew BSDS500's boundaries, beside other detectors.

Prints the table of docs/contours.md: `python benchmarks/bsds.py FOLDER [--split val] [NAME ...]`.
FOLDER holds `images/SPLIT/*.jpg` and `groundTruth/SPLIT/*.mat`. Each detector has one setting for
all images.
"""

import argparse

import numpy as np
import sureline as sl
from bsds_peers import canny, edge_drawing, find_contours, grey
from bsds_score import counts, examples, precision_recall_f, rasterised
from report import header, row

DETECTORS = {
    "detect": sl.detect,
    "detect, grey": lambda image: sl.detect(grey(image)),
    "EdgelContours": sl.EdgelContours(),
    "Canny": canny,
    "EdgeDrawing": edge_drawing,
    "find_contours": find_contours,
}


def scores(name: str, folder: str, split: str) -> tuple[float, float, float]:
    found = [
        counts(rasterised(DETECTORS[name](image), image.shape[:2]), people)
        for image, people in examples(folder, split)
    ]
    if not found:
        raise SystemExit(f"there are no images in {folder}/images/{split}")
    return precision_recall_f(np.sum(found, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {list(DETECTORS)}")
    parser.add_argument("--split", default="val")
    arguments = parser.parse_intermixed_args()
    header("Detector", "Precision", "Recall", "F")
    for name in arguments.names or DETECTORS:
        row(name, *(f"{score:.3f}" for score in scores(name, arguments.folder, arguments.split)))
