"""Checks that a detector finds what is there, and that a graph keeps its theorems."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sureline._arrays import Floats
from sureline._calibration.trials import Noise, Seed, Trials
from sureline._checks import positive_number
from sureline._curves.curves import Curves, checked_curves
from sureline._detectors.edgels.graph import EdgelGraph
from sureline._io.image import Image
from sureline._io.pixels import ChannelAxis
from sureline.scenes import Disc, Scene, distances
from sureline.testing._false_alarms import check_finder

_COVERED = 0.8
_CONTRAST = 9
_MOST_PROBES = 200


def assert_detects(
    detector: Callable[[Any], Curves],
    scene: Scene | None = None,
    *,
    noise: Noise | None = None,
    trials: int | None = None,
    rng: Seed = 0,
    rate: float = 0.9,
    tolerance: float = 2.0,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Raise `AssertionError` unless a share `rate` of the frames have all their contours found.

    A contour is found if 80% of it is within `tolerance` pixels of a curve. Each of 20 frames is
    `scene` with its own noise or, if given, added to `noise`. The default scene is a disc whose
    contrast is 9 deviations of the noise; in 128² pixels its radius is 40. Returns the share.
    """
    __tracebackhide__ = True
    check_finder(detector)
    tolerance = positive_number("tolerance", tolerance)
    if positive_number("rate", rate) > 1:
        raise ValueError(f"rate must be at most 1, not {rate!r}")
    if not isinstance(scene, Scene | None):
        raise TypeError(f"scene must be a Scene, not {type(scene).__name__}; is it the noise=?")
    if noise is None:
        shape, sigma = ((128, 128), 5.0) if scene is None else (scene.shape, scene.noise)
        noise = lambda rng: rng.normal(0, sigma, shape)  # noqa: E731
    frames = Trials(noise, trials, usual=20, rng=rng, channel_axis=channel_axis)
    scene = scene or _disc_in(frames.frame(frames.keys[0]))
    truth = scene.curves()
    if not len(truth):
        raise ValueError("the scene has no contour inside the image")

    covered = np.array(
        [_least_covered(truth, detector(_added(scene, frame)), tolerance) for frame in frames]
    )
    share = float(np.mean(covered >= _COVERED))
    if share < rate:
        raise AssertionError(
            f"{detector!r} found the contours in {share:.0%} of {len(frames)} frames, not "
            f"{rate:.0%}; at seed {frames.keys[int(covered.argmin())]} it came within "
            f"{tolerance:g} px of {covered.min():.0%} of one. The scene is {scene!r}"
        )
    return share


def assert_compressible(graph: EdgelGraph, scale_space: bool = False) -> None:
    """Raise `AssertionError` if two arcs diverge, which voids the covering theorems."""
    __tracebackhide__ = True
    if not isinstance(graph, EdgelGraph):
        raise TypeError(f"graph must be an EdgelGraph, not {type(graph).__name__}")
    pairs = graph.divergent_pairs(scale_space)
    if len(pairs):
        first, second = graph.arcs[pairs[0]].tolist()
        x, y = graph.edgels.xy[first[0]]
        raise AssertionError(
            f"{len(pairs)} pairs of arcs diverge, such as {first} and {second} near "
            f"({x:.1f}, {y:.1f}); graph.compress() leaves none"
        )


def _disc_in(frame: Image) -> Scene:
    height, width = frame.shape
    contrast = _CONTRAST * (float(frame.masked_array().std()) or 1.0)
    centre, radius = (width / 2 - 0.3, height / 2 + 0.2), min(40, min(frame.shape) * 5 / 16)
    return Scene(frame.shape, [Disc(centre, radius, contrast=contrast)], background=0)


def _added(scene: Scene, frame: Image) -> Floats:
    if frame.shape != scene.shape:
        raise ValueError(f"the noise has shape {frame.shape}, and the scene {scene.shape}")
    image: Floats = (frame.masked_array().T + scene.clean.T).T.filled(np.nan)
    return image


def _least_covered(truth: Curves, found: Curves, tolerance: float) -> float:
    shares = []
    for contour in truth:
        probes = contour.xy[:: len(contour) // _MOST_PROBES + 1]
        is_near = np.zeros(len(probes), bool)
        low, high = probes.min(axis=0) - tolerance, probes.max(axis=0) + tolerance
        for curve in checked_curves(found):
            if (curve.xy.max(axis=0) >= low).all() and (curve.xy.min(axis=0) <= high).all():
                is_near |= distances(probes, curve.xy) <= tolerance
        shares.append(is_near.mean())
    return float(min(shares))
