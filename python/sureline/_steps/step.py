"""What all steps share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from sureline._curves.curves import Curves, checked_curves
from sureline._io.image import Image, ImageLike, as_image

StepFunction: TypeAlias = Callable[[Curves, "np.ma.MaskedArray[Any, Any]"], Curves]


class Step(ABC):
    """A built-in step. None of them adds a detection, so all keep the detector's bound."""

    def __call__(self, curves: Curves, image: ImageLike) -> Curves:
        checked = as_image(image)
        checked_curves(curves)._check_drawn_on(checked)
        return self._apply(curves, checked)

    @abstractmethod
    def _apply(self, curves: Curves, image: Image) -> Curves: ...
