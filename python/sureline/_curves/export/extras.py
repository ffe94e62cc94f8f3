"""Libraries that a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Makes a failed import name the extra that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        raise ModuleNotFoundError(
            f"this needs {library}: install it, or the extra sureline[{extra}]", name=error.name
        ) from error
