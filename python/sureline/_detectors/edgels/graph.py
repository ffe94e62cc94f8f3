"""The graph of edgels, stage by stage."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Ints, read_only
from sureline._checks import one_of
from sureline._curves.curves import Curves
from sureline._detectors.edgels.edgels import DEFAULT_SCALES, Edgels, checked_scales
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class EdgelGraph:
    """An immutable graph whose vertices are edgels and whose arcs are pieces of contour.

    `EdgelGraph(edgels, arcs)` raises `ValueError` unless the graph is valid: each arc runs forwards
    along both its edgels' tangents (the paper's condition 8), their segments τ do not meet (11),
    and it changes scale by less than every `scale_width` (6).
    """

    edgels: Edgels
    arcs: Ints
    """`(m, 2)` indices of each arc's first and second edgel."""

    def __init__(self, edgels: Edgels, arcs: ArrayLike) -> None:
        if not isinstance(edgels, Edgels):
            raise TypeError(f"edgels must be Edgels(xy, theta, ...), not {type(edgels).__name__}")
        pairs = np.asarray(arcs)
        pairs = pairs if pairs.size else np.empty((0, 2), np.int64)
        if pairs.dtype.kind not in "iu":
            raise TypeError(f"arcs must hold whole indices of edgels, not {pairs.dtype}")
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(f"arcs must have shape (m, 2), not {pairs.shape}")
        self._fill(edgels, np.array(pairs, np.int64, order="C"), None)
        _core.check_graph(self)

    def _fill(self, edgels: Edgels, arcs: Ints, image: Image | None) -> Self:
        vars(self).update(edgels=edgels, arcs=read_only(arcs), _image=image)
        return self

    if TYPE_CHECKING:

        @property
        def _image(self) -> Image | None: ...

    @classmethod
    def from_image(
        cls,
        image: ImageLike,
        *,
        scales: Iterable[int] = DEFAULT_SCALES,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Self:
        """The valid graph of an image, not yet compressed. The arguments are `EdgelContours`'s."""
        checked = as_image(image, mask, channel_axis)
        columns, arcs = _core.estimate_graph(checked, checked_scales(scales))
        return cls.__new__(cls)._fill(Edgels(**columns), arcs, checked._detached())

    def divergent_pairs(self, scale_space: bool = False) -> Ints:
        """`(k, 2)` sorted indices of the arcs of which one crosses or touches a side of the other.

        In scale space, the pairs that break condition 42 or 43.
        """
        one_of("scale_space", scale_space, (False, True))
        pairs = np.sort(_core.divergent_pairs(self, bool(scale_space)), axis=1)
        return pairs[np.lexsort(pairs.T[::-1])]

    def is_compressible(self, scale_space: bool = False) -> bool:
        """Whether no pair of arcs diverges.

        Regular paths with the same two ends then stay within the greatest `width` of each other
        (Theorem 1, or Theorem 3 in scale space).
        """
        return not len(self.divergent_pairs(scale_space))

    def compress(
        self, scale_space: bool = False, rule: Literal["greedy", "published"] = "greedy"
    ) -> Self:
        """A compressible graph of the same edgels and some of the arcs, in their order.

        `"greedy"` takes the arcs likeliest first, and keeps each unless it diverges with one
        already kept. `"published"` (equation 20) keeps fewer: it drops every arc that diverges with
        one at least as likely. With `scale_space`, contours of very different `scale` may cross.
        """
        one_of("scale_space", scale_space, (False, True))
        one_of("rule", rule, ("greedy", "published"))
        arcs = _core.compress_graph(self, bool(scale_space), rule == "published")
        return self.__new__(type(self))._fill(self.edgels, arcs, self._image)

    def cover(self) -> Curves:
        """A few paths such that every path of the graph is within the greatest `width` of one.

        Cycles come out closed. The paths are neither tested against noise nor smoothed. A graph
        that is compressible neither in the plane nor in scale space is compressed first.
        """
        paths = _core.cover_graph(self)
        edgels = self.edgels[paths.pop("vertices")]
        measured = {name: getattr(edgels, name) for name in ("blur", "contrast", "position_error")}
        curves = Curves._found_in(self._image, {"points": edgels.xy, **paths, **measured})
        return curves._with(parent=_core.enclosing(curves))

    def plot(self, ax: Axes | None = None, *, edgels: bool = True, arcs: bool = True) -> Axes:
        """Draw the arcs, and each edgel's segment τ coloured by its scale, over the image."""
        ax = Curves._found_in(self._image, Curves([], [0])._columns()).plot(ax)
        from matplotlib.collections import LineCollection  # `Curves.plot` has found it installed

        xy, theta = self.edgels.xy, self.edgels.theta
        if arcs:
            ax.add_collection(LineCollection(list(xy[self.arcs]), colors="#ff3b30", linewidths=0.8))
        if edgels:
            across = self.edgels.width[:, None] * np.stack([-np.sin(theta), np.cos(theta)], axis=1)
            segments = list(np.stack([xy - across, xy + across], axis=1))
            ax.add_collection(LineCollection(segments, array=self.edgels.scale, cmap="cool"))
        if self._image is None:
            ax.autoscale()
        return ax

    def __getstate__(self) -> tuple[Edgels, Ints]:
        return self.edgels, self.arcs

    def __setstate__(self, state: tuple[Edgels, Ints]) -> None:
        self._fill(*state, None)

    def __repr__(self) -> str:
        return f"<EdgelGraph: {len(self.edgels)} edgels, {len(self.arcs)} arcs>"
