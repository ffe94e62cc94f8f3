"""Changing what becomes of libraries' warnings, from any thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Literal

# All threads share the filters, so one could restore what another has set.
_FILTERING = RLock()


@contextmanager
def filtering(
    action: Literal["error", "ignore"], category: type[Warning] = Warning
) -> Iterator[None]:
    with _FILTERING, warnings.catch_warnings(action=action, category=category):
        yield
