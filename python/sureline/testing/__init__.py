"""Checks of the library's promises, for your own test suite and your own noise.

Hypothesis strategies are in `sureline.testing.strategies`, which needs hypothesis.
"""

from sureline.testing import noises
from sureline.testing._controls import assert_compressible, assert_detects
from sureline.testing._false_alarms import FalseAlarms, assert_false_alarms, false_alarms

__all__ = [
    "FalseAlarms",
    "assert_compressible",
    "assert_detects",
    "assert_false_alarms",
    "false_alarms",
    "noises",
]
