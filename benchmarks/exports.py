"""Times each export against the detection before it, and the command against its own detections.

python benchmarks/exports.py [FOLDER_OF_IMAGES]
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sureline as sl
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


def best(call: Callable[..., object], *arguments: object, repeat: int = 7) -> float:
    times = timeit.repeat(
        lambda: call(*arguments), "import gc; gc.enable()", number=1, repeat=repeat
    )
    return min(times)


def time_exports(folder: Path) -> None:
    cases = [(detect, load()) for detect in DETECTORS.values() for load in PHOTOGRAPHS.values()]
    results = [detect(image) for detect, image in cases]
    detection = np.array([best(*case) for case in cases])
    print(f"{'':20}", *(f"{name:>{9 * len(PHOTOGRAPHS) - 1}}" for name in DETECTORS))
    print(f"{'':20}", *(f"{name:>8}" for _ in DETECTORS for name in PHOTOGRAPHS))
    print(f"{'detection, ms':20}", *(f"{1000 * time:8.1f}" for time in detection))
    for name, export in EXPORTS.items():
        shares = [best(export, curves, folder) for curves in results] / detection
        print(f"{name:20}", *(f"{share:8.2f}" for share in shares))


def time_command(images: str, folder: Path) -> None:
    def python(*arguments: str) -> bytes:
        return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout

    line = ["-m", "sureline", images, "-o", str(folder)]
    command = best(python, *line, repeat=4)
    loop = min(float(python("-c", DETECT_ONLY, images)) for _ in range(4))
    print(f"the command, start-up included: {command:.2f} s")
    print(f"decoding and detecting alone:   {loop:.2f} s; ratio {command / loop:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_exports(Path(scratch))
        for images in sys.argv[1:]:
            time_command(images, Path(scratch))
