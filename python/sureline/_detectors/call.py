"""What happens round a detector's own work when it is called."""

import dataclasses
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from sureline import _core
from sureline._curves.curves import Curves
from sureline._curves.shapes.base import ShapeSet
from sureline._detectors.guard import guarded
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis
from sureline._io.window import Window, windowed
from sureline._steps.step import checked_result

type Findings = Curves | ShapeSet


def called[Result: Findings](
    detector: object,
    detect: Callable[[Image], Result],
    source: ImageLike,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> Result:
    def run(image: Image) -> Any:
        found = guarded(lambda: detect(image), image)
        return found._tied_to(image)  # which a result from another process has forgotten

    def attempt(source: ImageLike, mask: ArrayLike | None, channel_axis: ChannelAxis) -> Any:
        if not _is_built_in(detector):
            image = as_image(source, mask, channel_axis)
            if not getattr(detector, "_finds_curves", True):
                return run(image)
            return checked_result("detector", detector, detect(image), image)
        part = windowed(source, mask, channel_axis)
        if not isinstance(part, Window):
            return run(part)
        return run(part.image)._shifted(part.corner, shape=part.shape, _backdrop=part.original)

    found: Result = steadily(attempt, source, mask, channel_axis)
    return found


def steadily[Result](
    attempt: Callable[[ImageLike, ArrayLike | None, ChannelAxis], Result],
    source: ImageLike,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> Result:
    """The core reads an array in place. If another thread's writing upsets it, it gets a copy."""
    try:
        return attempt(source, mask, channel_axis)
    except _core.InternalError:
        if isinstance(source, Image):
            raise
    return attempt(Image(source, mask=mask, channel_axis=channel_axis), None, "auto")


def _is_built_in(part: object) -> bool:
    """A user's own code may rely on the frame's coordinates, or on running in this process."""
    if isinstance(part, tuple | list):
        return all(map(_is_built_in, part))
    if part is None or isinstance(part, int | float | str):
        return True
    if not type(part).__module__.startswith(("sureline._detectors.", "sureline._steps.")):
        return False
    if getattr(part, "_reads_coordinates", False):
        return False
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    return all(_is_built_in(getattr(part, field.name)) for field in fields)
