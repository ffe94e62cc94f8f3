"""Times each export against the detection before it, and the command against its own detections.

python benchmarks/exports.py [FOLDER_OF_IMAGES]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sureline as sl
from report import header, row, seconds
from skimage import data

DETECTORS = {"detect": sl.detect, "outlines": sl.outlines, "boundaries": sl.MeaningfulBoundaries()}
PHOTOGRAPHS = {"coins": data.coins, "camera": data.camera, "retina": data.retina}
EXPORTS: dict[str, Callable[[sl.Curves, Path], object]] = {
    "to_svg": lambda curves, folder: curves.to_svg(folder / "a.svg"),
    "to_png": lambda curves, folder: curves.to_png(folder / "a.png"),
    "to_geojson": lambda curves, folder: curves.to_geojson(folder / "a.geojson"),
    "__geo_interface__": lambda curves, _: curves.__geo_interface__,
    "to_shapely": lambda curves, _: curves.to_shapely(),
    "to_labels": lambda curves, _: curves.to_labels(),
    "to_imagej": lambda curves, folder: curves.to_imagej(folder / "a.zip"),
    "to_napari": lambda curves, _: curves.to_napari(),
    "to_csv": lambda curves, folder: curves.to_csv(folder / "a.csv"),
    "to_csv(points=True)": lambda curves, folder: curves.to_csv(folder / "a.csv", points=True),
    "save": lambda curves, folder: curves.save(folder / "a.npz"),
}
DETECT_ONLY = """
import pathlib, sys, time, sureline
start = time.perf_counter()
for path in pathlib.Path(sys.argv[1]).iterdir():
    sureline.detect(path)
print(time.perf_counter() - start)
"""


def time_exports(folder: Path) -> None:
    cases = [(detect, load()) for detect in DETECTORS.values() for load in PHOTOGRAPHS.values()]
    results = [detect(image) for detect, image in cases]
    detection = np.array([seconds(*case) for case in cases])
    header("", *(f"{detector}, {image}" for detector in DETECTORS for image in PHOTOGRAPHS))
    row("detection, ms", *(f"{1000 * time:.1f}" for time in detection))
    for name, export in EXPORTS.items():
        shares = [seconds(export, curves, folder) for curves in results] / detection
        row(f"`{name}`", *(f"{share:.2f}" for share in shares))


def time_command(images: str, folder: Path) -> None:
    def python(*arguments: str) -> bytes:
        return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout

    line = ["-m", "sureline", images, "-o", str(folder)]
    command = seconds(python, *line)
    loop = min(float(python("-c", DETECT_ONLY, images)) for _ in range(4))
    header("The command with its start-up, s", "Decoding and detecting alone, s", "Ratio")
    row(f"{command:.2f}", f"{loop:.2f}", f"{command / loop:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_exports(Path(scratch))
        for images in sys.argv[1:]:
            time_command(images, Path(scratch))
