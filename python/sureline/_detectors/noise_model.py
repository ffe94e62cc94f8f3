"""The choice of the noise against which a detector tests its curves."""

from typing import Literal, get_args

from sureline._checks import one_of

type NoiseModel = Literal["auto", "independent"]
"""`"auto"` is the noise that the image shows near each curve, correlated or not. `"independent"` is
the papers' model: pixels that are independent, and follow one law all over the image."""


def is_independent(noise: NoiseModel) -> bool:
    one_of("noise", noise, get_args(NoiseModel.__value__))
    return noise == "independent"
