"""Measures false alarms against ε for every detector and noise, beside EdgeDrawing's curves.

    python benchmarks/false_alarms.py [--effort 1] [independent] [camera] [calibrated] [errors]

Prints the tables of docs/guarantees.md.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import sureline as sl
from bsds_peers import edge_drawing_chains
from report import header, row
from sureline import testing
from sureline.testing import noises

DETECTORS = {
    "`detect`": sl.Contours(),
    "`outlines`": sl.Outlines(),
    "edgels": sl.EdgelContours(),
    "maximal": sl.MeaningfulBoundaries(),
    "all": sl.MeaningfulBoundaries(select="all"),
    "local": sl.MeaningfulBoundaries(select="local"),
    "4 scales": sl.MeaningfulBoundaries(sl.Contrast(scales=4)),
    "`&`": sl.MeaningfulBoundaries(sl.Contrast() & sl.Regularity()),
    "`Regularity`": sl.MeaningfulBoundaries(sl.Regularity()),
}
MAIN = dict(list(DETECTORS.items())[:4])
HARD = {
    "speckle": noises.speckle(2),
    "blurred photons": noises.blurred(noises.poisson(0.02), 1.5),
    "blurred JPEG, as floats": noises.blurred(noises.jpeg(noises.gaussian(5), 20), 1),
    "banded rows": lambda rng: rng.normal(0, 1, (128, 128)) + rng.normal(0, 1, (128, 1)),
}
BOUNDS = 0.01, 0.1, 1, 10
SETTINGS = [((16, 16), 0, 150), ((64, 64, 3), 0, 30), ((128, 128), 0.05, 15), ((512, 512), 0, 2)]
"""Shapes, shares of masked pixels, and trials at an effort of 1."""


def peer_mean(noise: noises.Law) -> float:
    def chains(image: np.ndarray) -> Sequence[object]:
        if image.dtype != np.uint8:  # it takes nothing else
            low, high = np.quantile(image * 1.0, [0.001, 0.999])
            image = (np.clip((image - low) / (high - low), 0, 1) * 255).round().astype(np.uint8)
        return edge_drawing_chains(image)

    return testing.false_alarms(chains, noise, eps=1, trials=20).mean


def counts(detector: sl.Detector, law: str, effort: float) -> Iterable[np.ndarray]:
    for shape, hidden, trials in SETTINGS:
        noise = noises.independent(shape)[law]
        noise = noises.masked(noise, hidden) if hidden else noise
        yield testing.false_alarms(detector, noise, trials=max(1, round(trials * effort))).counts


def independent(effort: float) -> None:
    """By noise at ε = 1, in the worst setting; then by ε. The default `noise` only drops more."""
    means = {}
    header("Noise", *DETECTORS, "EdgeDrawing")
    for law, noise in noises.independent((256, 256)).items():
        worst = []
        for name, detector in DETECTORS.items():
            for eps in BOUNDS:
                alone = replace(detector, eps=eps, noise="independent")
                found = list(counts(alone, law, effort))
                means[name, eps, law] = np.concatenate(found).mean()
                worst += [max(map(np.mean, found))] if eps == 1 else []
        row(law, *worst, peer_mean(noise))
    header("ε", *DETECTORS)
    for eps in BOUNDS:
        row(
            eps, *(max(means[name, eps, law] for law in noises.independent()) for name in DETECTORS)
        )


def camera(effort: float) -> None:
    """At 128² and 512² with the default `noise`; and `detect` under the papers' model, at 128²."""
    header("Noise", *MAIN, '`noise="independent"`')
    for law, noise in noises.camera().items():
        sizes = (noise, round(40 * effort)), (noises.camera((512, 512))[law], round(8 * effort))
        cells = [
            ", ".join(f"{testing.false_alarms(d, law, trials=n).mean:.2g}" for law, n in sizes)
            for d in MAIN.values()
        ]
        papers = testing.false_alarms(sl.Contours(noise="independent"), noise, trials=10).mean
        row(law, *cells, papers)


def calibrated(effort: float) -> None:
    """Before and after `calibrate`, and the share of frames in which a disc is still found."""
    header("Noise", *MAIN)
    for law, noise in HARD.items():
        cells = []
        for detector in MAIN.values():
            tuned, trials = sl.calibrate(detector, noise), round(200 * effort)
            before = testing.false_alarms(detector, noise, trials=trials // 5).mean
            after = testing.false_alarms(tuned, noise, trials=trials).mean
            found = testing.assert_detects(tuned, noise=noise, trials=trials // 5, rate=0.01)
            cells.append(f"{before:.1f} → {after:.2f}, {found:.0%}")
        row(law, *cells)


def errors(effort: float) -> None:
    """How often 100 frames fail a detector whose false alarms come in bundles of one size."""
    rng, runs, ratios = np.random.default_rng(0), round(2000 * effort), (1, 2, 3, 10)
    header("Bundle", *(f"mean {ratio}ε" for ratio in ratios))
    for size in 1, 5, 20:
        shares = []
        for ratio in ratios:
            bundles = iter(size * rng.poisson(ratio / size, runs * 100))
            frames = [np.zeros((1, 1))] * 100
            reports = (
                testing.false_alarms(lambda _: range(next(bundles)), frames, eps=1)  # noqa: B023
                for _ in range(runs)
            )
            shares.append(f"{np.mean([r.verdict == 'violated' for r in reports]):.2%}")
        row(size, *shares)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (independent, camera, calibrated, errors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    parser.add_argument("--effort", type=float, default=1, help="multiplies the trials")
    arguments = parser.parse_args()
    for name in arguments.tables:
        tables[name](arguments.effort)
