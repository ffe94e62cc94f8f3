"""What happens round a detector's own work when it is called."""

import dataclasses
from collections.abc import Callable

from numpy.typing import ArrayLike

from sureline import _core
from sureline._curves.curves import Curves
from sureline._detectors.guard import guarded
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis
from sureline._io.window import Window, windowed
from sureline._steps.step import checked_result


def called(
    detector: object,
    detect: Callable[[Image], Curves],
    source: ImageLike,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> Curves:
    def run(image: Image) -> Curves:
        found = guarded(lambda: detect(image), image)
        return found._tied_to(image)  # which a result from another process has forgotten

    def attempt(source: ImageLike, mask: ArrayLike | None, channel_axis: ChannelAxis) -> Curves:
        if not _is_built_in(detector):
            image = as_image(source, mask, channel_axis)
            return checked_result("detector", detector, detect(image), image)
        part = windowed(source, mask, channel_axis)
        if not isinstance(part, Window):
            return run(part)
        found = run(part.image)
        points = found.points + part.corner
        return found._replaced({"points": points}, shape=part.shape, _backdrop=part.original)

    return steadily(attempt, source, mask, channel_axis)


def steadily(
    attempt: Callable[[ImageLike, ArrayLike | None, ChannelAxis], Curves],
    source: ImageLike,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> Curves:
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
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    return all(_is_built_in(getattr(part, field.name)) for field in fields)
