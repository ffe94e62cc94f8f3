"""`align` and `Shape.find`, beside SIFT: the tables of `docs/matching.md`.

    python benchmarks/matching.py VIEWS PHOTOGRAPHS [PHOTOGRAPHS ...] [--only TABLE ...]

VIEWS has a folder for each scene, with `1.png` to `6.png` and the maps `2.csv` to `6.csv`. Each
folder of PHOTOGRAPHS has JPEGs, no two of one scene.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import cv2
import numpy as np
import sureline as sl
import trays
import views
from report import header, row, seconds
from sureline import _core
from sureline.testing import noises
from views import Floats, Grey

LOST = 3
"""A map that is more pixels off has failed."""


def grey(path: Path) -> Grey:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def sift(a: Grey, b: Grey) -> Floats | None:
    """OpenCV's defaults, Lowe's ratio test, and RANSAC at 3 pixels."""
    (here, codes), (there, others) = (cv2.SIFT_create().detectAndCompute(u, None) for u in (a, b))
    if min(len(here), len(there)) < 4:
        return None
    nearest = cv2.BFMatcher().knnMatch(codes, others, k=2)
    good = [first for first, second in nearest if first.distance < 0.8 * second.distance]
    ends = np.float32([[here[pair.queryIdx].pt, there[pair.trainIdx].pt] for pair in good])
    return cv2.findHomography(ends[:, 0], ends[:, 1], cv2.RANSAC, 3)[0] if len(good) > 3 else None


def align(a: Grey, b: Grey) -> Floats | None:
    match = sl.align(a, b)
    return None if match is None else match.matrix


def error(method: Callable[[Grey, Grey], Floats | None], a: Grey, b: Grey, true: Floats) -> float:
    found = method(a, b)
    return np.inf if found is None else views.transfer_error(found, true, a, b)


def work(call: Callable[..., object], *arguments: object) -> float:
    """The processor's seconds on all threads, which other jobs disturb less than the clock's."""
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def time_ratios(a: Grey, b: Grey) -> list[float]:
    return [timer(align, a, b) / timer(sift, a, b) for timer in (seconds, work)]


def real_views(folder: Path) -> None:
    header("Pair", "`align`, px", "SIFT, px", "Time over SIFT's", "Work over SIFT's")
    ratios = []
    for scene in sorted(path for path in folder.iterdir() if path.is_dir()):
        for k in range(2, 7):
            a, b = grey(scene / "1.png"), grey(scene / f"{k}.png")
            true = np.loadtxt(scene / f"{k}.csv", delimiter=",")
            ratios.append(time_ratios(a, b))
            row(f"{scene.name} 1→{k}", *(error(m, a, b, true) for m in (align, sift)), *ratios[-1])
    row("Geometric mean", "", "", *map(geometric_mean, zip(*ratios, strict=True)))


def made_views(photographs: list[Grey]) -> None:
    header("Change", "`align`: lost", "Median, px", "SIFT: lost", "Median, px", "Work over SIFT's")
    chosen = photographs[:: len(photographs) // 20][:20]
    for change in views.CHANGES:
        pairs = [(a, *views.changed(a, change, chosen[k - 1])) for k, a in enumerate(chosen)]
        cells, works = [], []
        for method in align, sift:
            start = time.process_time()
            errors = np.array([error(method, *pair) for pair in pairs])
            works.append(time.process_time() - start)
            cells += [int((errors > LOST).sum()), float(np.median(errors))]
        row(change, *cells, works[0] / works[1])


def drawn_trays(photographs: list[Grey]) -> None:
    header(
        *("Part", "Ground", "Missed of 100", "False", "Median, px", "Worst, px", "Median, °"),
        *("Worst, °", "Past 0.05 px or 0.05°", "Error over its standard error"),
    )
    for name, part in trays.PARTS.items():
        shape = sl.Shape(trays.template(part))
        for is_plain in True, False:
            errors, false, scores = [], 0, []
            for seed in range(100, 110):
                ground = (
                    trays.GROUND if is_plain else cv2.resize(photographs[seed], (640, 480)) * 0.4
                )
                tray = trays.tray(part, seed, ground=ground)
                matches = shape.find(tray.image)
                found, spare = trays.errors(matches, tray.poses)
                errors, false = [*errors, *found], false + spare
                scores += trays.scores(matches, tray.poses)
            pixels, degrees = np.transpose(errors)
            row(
                *(name, "plain" if is_plain else "photograph", int(np.isnan(pixels).sum()), false),
                *(float(f(e)) for e in (pixels, degrees) for f in (np.nanmedian, np.nanmax)),
                int((np.maximum(pixels, degrees) > 0.05).sum()),
                float(np.sqrt(np.mean(np.square(scores)))),
            )


def find_speed(photographs: list[Grey]) -> None:
    header("640 × 480", "`detect`, ms", "Rigid, ms", "Similarity, ms", "Affine, ms")
    part = trays.PARTS["bracket"]
    shape, photograph = sl.Shape(trays.template(part)), cv2.resize(photographs[0], (640, 480))
    for name, ground in ("Tray", trays.GROUND), ("Tray on a photograph", photograph * 0.4):
        image = trays.tray(part, 0, ground=ground).image
        finds = (partial(shape.find, motion=motion) for motion in ("rigid", "similarity", "affine"))
        row(name, *(round(1e3 * seconds(call, image)) for call in (sl.detect, *finds)))


def _alarms(name: str, trials: int, log10_nfas: list[float]) -> None:
    counts = (sum(nfa <= limit for nfa in log10_nfas) for limit in (-3, -1, 0))
    row(name, trials, *counts, round(min(log10_nfas), 1) if log10_nfas else "over 6")


def _alarm_header() -> None:
    header("Unrelated", "Trials", "At ε = 0.001", "At 0.1", "At 1", "Least log₁₀ NFA")


def unrelated_views(photographs: list[Grey]) -> None:
    _alarm_header()
    count = len(photographs)
    pairs = [
        (photographs[k % count], photographs[(k + 1 + k // count) % count]) for k in range(500)
    ]
    matches = [sl.align(*pair, eps=1e6) for pair in pairs]
    _alarms("`align`, photographs", len(pairs), [m.log10_nfa for m in matches if m])
    print("\nWork over SIFT's:", round(geometric_mean(time_ratios(*p)[1] for p in pairs[::100]), 2))


def unrelated_scenes(photographs: list[Grey]) -> None:
    _alarm_header()
    drawn = [sl.Shape(trays.template(part)) for part in (trays.PARTS | trays.SYMMETRIC).values()]
    crops = [sl.Shape(each[100:220, 100:220]) for each in photographs[:2]]
    rng, laws = np.random.default_rng(0), noises.independent((240, 320)) | noises.camera((240, 320))
    noisy = [law(rng) for law in laws.values() for _ in range(2)]
    for name, shapes, images, motion in [
        ("parts in noise", drawn, noisy, "rigid"),
        ("parts in photographs", drawn, photographs[2::3], "rigid"),
        ("crops in photographs", crops, photographs[2::3], "rigid"),
        ("parts in photographs", drawn, photographs[2::24], "similarity"),
        ("parts in photographs", drawn, photographs[2::72], "affine"),
    ]:
        found = [shape.find(image, motion=motion, eps=1e6) for shape in shapes for image in images]
        _alarms(f"`find`, {motion}, {name}", len(found), [m.log10_nfa for ms in found for m in ms])


def codes(photographs: list[Grey]) -> None:
    header("Lines", "Codes a pixel")
    lines = partial(sl.MeaningfulBoundaries, noise="independent")
    chosen = photographs[:: len(photographs) // 23][:23]
    for name, detector in {
        "All": lines(select="all"),
        "Maximal": lines(),
        "Local": lines(select="local"),
        "Local and cleaned": lines(select="local") >> sl.CleanUp(),
    }.items():
        row(name, f"{np.mean([_core.count_codes(detector(u)) / u.size for u in chosen]):.4f}")


if __name__ == "__main__":
    tables = [made_views, drawn_trays, find_speed, unrelated_views, unrelated_scenes, codes]
    names = [table.__name__ for table in (real_views, *tables)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", type=Path)
    parser.add_argument("photographs", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    images = [grey(path) for folder in options.photographs for path in sorted(folder.glob("*.jpg"))]
    if "real_views" in options.only:
        real_views(options.views)
    for table in tables:
        if table.__name__ in options.only:
            table(images)
