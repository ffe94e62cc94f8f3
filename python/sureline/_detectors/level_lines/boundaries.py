"""The level-line detector."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Floats
from sureline._checks import one_of, positive_number
from sureline._curves.curves import Curves
from sureline._detectors.detector import Detector
from sureline._detectors.level_lines.criteria import (
    Contrast,
    CriterionLike,
    CriterionProtocol,
    check_criterion,
    spell,
)
from sureline._detectors.level_lines.lines import checked_levels, level_choice, level_lines
from sureline._detectors.noise_model import NoiseModel, is_independent
from sureline._io.image import Image

type Selection = Literal["all", "maximal", "local"]


@dataclass(frozen=True)
class MeaningfulBoundaries(Detector):
    """The level lines whose number of false alarms under `criterion` is below `eps`.

    `select` is `"all"` for every such line, `"maximal"` for the best of each bundle of parallel
    ones, or `"local"` to judge contrast within the regions that the lines themselves mark out,
    which drops texture.

    `levels` and `max_levels` are as in `level_lines`. Colour is read as luminance.
    """

    criterion: CriterionLike = field(default_factory=Contrast)
    _: KW_ONLY
    select: Selection = "maximal"
    eps: float = 1.0
    levels: ArrayLike | None = None
    max_levels: int = 255
    noise: NoiseModel = "auto"
    """The noise to test against: what the image shows, or the papers' `"independent"` pixels."""

    def __post_init__(self) -> None:
        check_criterion(self.criterion)
        one_of("select", self.select, get_args(Selection.__value__))
        is_independent(self.noise)
        object.__setattr__(self, "eps", positive_number("eps", self.eps))
        object.__setattr__(self, "levels", checked_levels(self.levels))
        level_choice(None, self.max_levels)

    def detect(self, image: Image) -> Curves:
        levels = level_choice(self.levels, self.max_levels)
        all_lines = cache(lambda: level_lines(image, self.levels, max_levels=self.max_levels))
        criterion = spell(self.criterion, lambda part: _log10_tails(part, all_lines(), image))
        # The published test is there to reproduce the paper, so it stands alone.
        is_published = isinstance(self.criterion, Contrast) and self.criterion.published
        is_alone = is_independent(self.noise) or is_published
        found = _core.meaningful_boundaries(
            image, criterion, self.select, self.eps, is_alone, levels
        )
        return Curves._found_in(image, found)


def _log10_tails(criterion: CriterionProtocol, lines: Curves, image: Image) -> Floats:
    tails = np.asarray(criterion.log10_tail(lines, image.masked_array()), np.float64, order="C")
    if tails.shape != (len(lines),):
        raise ValueError(
            f"{criterion!r} must give one value for each of {len(lines)} lines, not {tails.shape}"
        )
    if not (tails <= 0).all():
        raise ValueError(f"{criterion!r} must give log10 of probabilities: at most 0, and not NaN")
    return tails
