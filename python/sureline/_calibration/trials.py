"""Frames of noise, drawn from a callable or taken from a sequence."""

import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sureline._arrays import Array
from sureline._checks import whole_number
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.pixels import ChannelAxis

type Noise = Callable[[np.random.Generator], ImageLike] | Sequence[ImageLike] | Array
type Seed = int | np.random.Generator | None


class Trials:
    """Independent frames, each of which its key gives again: a seed, or an index of the sequence.

    Without `trials`, a callable gives `usual` frames and a sequence gives all it has. One `rng`
    gives other frames for another `stream`.
    """

    def __init__(
        self,
        noise: Noise,
        trials: int | None,
        *,
        usual: int,
        rng: Seed,
        channel_axis: ChannelAxis,
        stream: int = 0,
    ) -> None:
        self.noise, self.channel_axis = noise, channel_axis
        if callable(noise):
            count = whole_number("trials", usual if trials is None else trials, 1, 10**8)
            first = int(np.random.default_rng(rng).integers(2**40)) + stream * 2**41
        else:
            available = _frame_count(noise)
            count = whole_number("trials", available if trials is None else trials, 1, available)
            first = 0
        self.keys = range(first, first + count)

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Image]:
        return map(self.frame, self.keys)

    def source(self, key: int) -> ImageLike:
        return self.noise(np.random.default_rng(key)) if callable(self.noise) else self.noise[key]

    def frame(self, key: int) -> Image:
        return as_image(self.source(key), channel_axis=self.channel_axis)


def _frame_count(frames: Sequence[ImageLike] | Array) -> int:
    is_one_image = isinstance(frames, str | os.PathLike) or (
        isinstance(frames, np.ndarray) and (frames.ndim < 3 or frames.shape[2:] in [(3,), (4,)])
    )
    if is_one_image or not isinstance(frames, Sequence | np.ndarray):
        found = "one image" if is_one_image else type(frames).__name__
        raise TypeError(f"noise must be a callable rng -> image or a list of frames, not {found}")
    if not len(frames):
        raise ValueError("noise holds no frames")
    return len(frames)
