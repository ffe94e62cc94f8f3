"""The map between two views."""

from typing import Literal, get_args

from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import one_of, positive_number
from sureline._detectors.guard import guarded
from sureline._io.image import ImageLike, as_image
from sureline._io.pixels import ChannelAxis
from sureline._matching.match import Match, match_in, middle_of

type Motion = Literal["rigid", "similarity", "affine", "homography"]

MOTIONS: tuple[str, ...] = get_args(Motion.__value__)


def align(
    a: ImageLike,
    b: ImageLike,
    *,
    motion: Motion = "homography",
    eps: float = 1e-3,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Match | None:
    """The map from one view of a scene to another, or None if they have nothing in common.

    Parameters
    ----------
    a, b : array_like, path or Image
        The views, of any sizes. Their light, blur and zoom may differ.
    motion : {"homography", "affine", "similarity", "rigid"}
        A homography relates views of a plane, or from one place.
    eps : float
        The bound on the chance that unrelated images match.
    mask : array_like, optional
        True where both views have data. For a mask of one alone, pass `Image(a, mask=...)`.
    channel_axis : int, None or "auto"
        As for a detector, in both views.

    Example
    -------
    >>> image = sl.read("examples/camera.png").pixels
    >>> round(sl.align(image, np.rot90(image)).angle, 3)
    -1.571
    """
    one_of("motion", motion, MOTIONS)
    eps = positive_number("eps", eps)
    source, target = (as_image(view, mask, channel_axis) for view in (a, b))
    larger = max(source, target, key=lambda view: view.pixels.size)
    found = guarded(lambda: _core.align(source, target, motion, eps), larger)
    return None if found is None else match_in(target, found, middle_of(source))
