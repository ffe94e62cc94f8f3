"""`particles` beside a threshold and a watershed: F1, counts, false alarms, time and memory.

`python benchmarks/particles.py FOLDER [TABLE ...]`. FOLDER is as in `nuclei.py`. The tables are
`nuclei`, `plates`, `noise`, `speed` and `memory`. Scores are on the images and plates that
`tools/fit_particles.py` does not read, unless `--all` is given.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import sureline as sl
from nuclei import counts, examples, otsu_and_watershed, pooled_f1
from plates import plate
from report import header, row, seconds
from skimage import filters
from sureline.testing import false_alarms, noises

SETS = {"fluorescence": "bright", "nih3t3": "bright", "stained": "dark", "brightfield": "dark"}
"""With the polarity that the peers are told."""
PEAK = """
import resource, numpy as np, sureline as sl
from plates import plate
image = np.tile(np.dstack([plate(2, 500)[0]] * {channels}), (10, 10, 1))
image[..., 1:] //= 2
sl.particles(image[:64, :64], channel_axis=-1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
found = sl.particles(image, channel_axis=-1)
print(len(found), (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / 25e6)
"""


def peer(threshold: Callable[[np.ndarray], float], image: np.ndarray, polarity: str) -> np.ndarray:
    return otsu_and_watershed(image if polarity == "bright" else 255 - image, threshold)


def scores(name: str, each: Iterable[tuple[np.ndarray, np.ndarray, str]]) -> None:
    table, right = [], 0
    for image, truth, polarity in each:
        found = sl.particles(image)
        right += bool(len(found)) and (found.polarity[0] > 0) == (polarity == "bright")
        peers = [
            peer(rule, image, polarity) for rule in (filters.threshold_otsu, filters.threshold_li)
        ]
        table.append([counts(labels, truth) for labels in (found.to_labels(), *peers)])
    cells = []
    for own in zip(*table, strict=True):
        _, count, true = np.sum(own, axis=0)
        cells.append(f"{pooled_f1(own):.3f} ({count / true - 1:+.1%})")
    row(name, len(table), right, *cells)


def nuclei(arguments: argparse.Namespace) -> None:
    header("Set", "Images", "Right polarity", "`particles`", "Otsu", "Li")
    for name, polarity in SETS.items():
        chosen = islice(
            examples(arguments.folder / name), *((None,) if arguments.all else (1, None, 2))
        )
        scores(name, ((image, truth, polarity) for image, truth in chosen))


def plates(_: argparse.Namespace) -> None:
    drawn = [(*plate(seed), "dark" if seed % 2 else "bright") for seed in range(100, 140)]
    header("Set", "Images", "Right polarity", "`particles`", "Otsu", "Li")
    scores("plates", drawn)
    errors = np.array([len(sl.particles(image)) / truth.max() - 1 for image, truth, _ in drawn])
    print(f"\n{np.sum(abs(errors) <= 0.02)} within 2%; {errors.min():+.1%} to {errors.max():+.1%}")


def noise(_: argparse.Namespace) -> None:
    header("Noises", "Side", "Laws", "Mean at ε = 1", "Worst law", "Its mean")
    for side, trials in (128, 20), (512, 4):
        shape = side, side
        hot = {
            f"{share} hot, σ = {sigma}": noises.salt_and_pepper(share, shape, sigma=sigma)
            for share in (0.001, 0.01, 0.05, 0.2)
            for sigma in (0, 3)
        }
        for family, laws in {
            "Independent": noises.independent(shape),
            "Hot pixels": hot,
            "Camera": noises.correlated(shape) | noises.camera(shape),
        }.items():
            means = {
                name: false_alarms(sl.Particles(), law, trials=trials).mean
                for name, law in laws.items()
            }
            worst = max(means, key=means.__getitem__)
            row(family, side, len(laws), float(np.mean([*means.values()])), worst, means[worst])


def speed(arguments: argparse.Namespace) -> None:
    header("Set", "`particles`, ms", "Otsu, ms", "Ratio", "Worst ratio")
    for name, polarity in SETS.items():
        times = np.array([
            [seconds(sl.particles, image), seconds(peer, filters.threshold_otsu, image, polarity)]
            for image, _ in islice(examples(arguments.folder / name), 6)
        ])  # fmt: skip
        own, other = np.exp(np.log(times).mean(axis=0))
        worst = (times[:, 0] / times[:, 1]).max()
        row(name, f"{1e3 * own:.1f}", f"{1e3 * other:.1f}", f"{own / other:.2f}", f"{worst:.2f}")


def memory(_: argparse.Namespace) -> None:
    header("Channels", "Objects in 25 megapixels", "Bytes a pixel")
    for channels in 1, 3:
        command = [sys.executable, "-c", PEAK.format(channels=channels)]
        count, peak = subprocess.check_output(command, cwd=Path(__file__).parent, text=True).split()
        row(channels, count, f"{float(peak):.0f}")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (nuclei, plates, noise, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", choices=tables, metavar="TABLE")
    parser.add_argument("--all", action="store_true", help="score the fitted half too")
    arguments = parser.parse_args()
    for name in arguments.tables or tables:
        tables[name](arguments)
