"""Filled SVGs beside potrace's: their size, and how far each is from the image when rendered.

python benchmarks/tracing.py DRAWING... [--pictures FOLDER]

It needs the program potrace. A drawing on a dark ground is inverted. Potrace is told the grey
midway between the medians of the ink and of the paper, and both renderings are scored with those.
"""

import argparse
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import resvg_py
import sureline as sl
from numpy.typing import NDArray
from PIL import Image, ImageOps
from report import header, row
from skimage.filters import threshold_otsu

ZOOM = 4


def coverage(svg: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The share of each pixel that is ink."""
    size = {"width": ZOOM * shape[1], "height": ZOOM * shape[0]}
    png = resvg_py.svg_to_bytes(svg_string=svg, background="white", dpi=72, **size)
    return 1 - np.asarray(Image.open(io.BytesIO(bytes(png))).convert("L").reduce(ZOOM)) / 255


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def compare(path: Path, scratch: Path, pictures: Path | None) -> None:
    grey = Image.fromarray(sl.read(path).pixels.squeeze().astype(np.uint8)).convert("L")
    if np.median(grey) < 128:
        grey = ImageOps.invert(grey)
    grey.save(file := scratch / "drawing.pgm")
    pixels = np.asarray(grey)
    is_ink = pixels <= threshold_otsu(pixels)
    ink, paper = np.median(pixels[is_ink]), np.median(pixels[~is_ink])
    drawings = [
        output_of(sys.executable, "-m", "sureline", file, "-o", "-", "--fill", "-q"),
        output_of("potrace", file, "--svg", "-o", "-", "-k", (ink + paper) / 510),
    ]
    rendered = [paper + (ink - paper) * coverage(svg, pixels.shape) for svg in drawings]
    errors = (f"{np.sqrt(np.mean((each - pixels) ** 2)):.2f}" for each in rendered)
    row(path.name, *(f"{len(svg):,}" for svg in drawings), *errors)
    if pictures:
        Image.fromarray(np.vstack([pixels, *rendered]).astype(np.uint8)).save(
            pictures / f"{path.stem}.png"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("drawings", nargs="+", type=Path)
    parser.add_argument("--pictures", type=Path, help="for each image above its two renderings")
    options = parser.parse_args()
    header("", "Bytes", "potrace's", "RMS error in greys", "potrace's")
    with tempfile.TemporaryDirectory() as scratch:
        for drawing in options.drawings:
            compare(drawing, Path(scratch), options.pictures)
