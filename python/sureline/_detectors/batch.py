"""Running a detector over many images."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, overload
from weakref import WeakValueDictionary

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._checks import one_of, whole_number
from sureline._curves.curves import Curves
from sureline._detectors.presets import DEFAULT, DETECTORS
from sureline._io.image import Image, ImageLike

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# An alias is not evaluated when a signature is read, so the slow import can wait.
type _Executor = Executor
type _Detect[Result] = Callable[[ImageLike], Result]

# Each detection already uses every core. More threads only overlap the decoding and the writing.
_MOST_THREADS = 8
# What stops each of this process's batches, by its name. An event cannot go to another process.
_STOPS: WeakValueDictionary[str, threading.Event] = WeakValueDictionary()


class ImageError(ValueError):
    """The failure of one image of a batch. Its `__cause__` is the original error."""

    def __init__(self, message: str, index: int, path: Path | None) -> None:
        super().__init__(message, index, path)
        self.index = index
        """The place of the image in the batch."""
        self.path = path
        """Its file, or None if it was an array."""

    def __str__(self) -> str:
        return str(self.args[0])


@overload
def detect_many[Result = Curves](
    images: Iterable[ImageLike],
    detector: _Detect[Result] | None = None,
    *,
    executor: _Executor | None = None,
    errors: Literal["raise"] = "raise",
    progress: bool = False,
    prefetch: int | None = None,
) -> Generator[Result]: ...
@overload
def detect_many[Result = Curves](
    images: Iterable[ImageLike],
    detector: _Detect[Result] | None = None,
    *,
    executor: _Executor | None = None,
    errors: Literal["return"],
    progress: bool = False,
    prefetch: int | None = None,
) -> Generator[Result | ImageError]: ...
def detect_many[Result = Curves](
    images: Iterable[ImageLike],
    detector: _Detect[Result] | None = None,
    *,
    executor: _Executor | None = None,
    errors: Literal["raise", "return"] = "raise",
    progress: bool = False,
    prefetch: int | None = None,
) -> Generator[Result | ImageError]:
    """Yield the curves of each array or file, lazily and in order.

    The work runs on local threads, or on any `concurrent.futures` executor, such as Dask's
    `client.get_executor()`. At most `prefetch` images are under way at once, so the source may be
    endless; on a cluster, set it to about twice the number of workers. A failure raises
    `ImageError`, or with `errors="return"` is yielded in its place while the batch goes on.
    """
    if isinstance(images, str | os.PathLike):
        raise TypeError("images must be several images or paths, such as Path(folder).glob('*')")
    if isinstance(images, np.ndarray) and (images.ndim < 3 or _is_one_picture(images)):
        raise TypeError(
            f"an array of shape {images.shape} is one image, not several: call the detector on it, "
            "or pass list(images) if its first axis does count images"
        )
    detector = DETECTORS[DEFAULT]() if detector is None else detector
    if isinstance(detector, type) or not callable(detector):
        raise TypeError(f"detector must be one such as MeaningfulBoundaries(), not {detector!r}")
    one_of("errors", errors, ("raise", "return"))
    prefetch = 2 * threads() if prefetch is None else whole_number("prefetch", prefetch, 1, 10**6)
    total = len(images) if isinstance(images, Sized) else None
    outcomes = map_in_order(detector, map(_held, images), executor, prefetch)
    return _results(with_progress(outcomes, total) if progress else outcomes, errors)


def _is_one_picture(array: Array) -> bool:
    return array.ndim == 3 and array.shape[2] <= 4


def _held(image: ImageLike) -> ImageLike:
    """What a worker can use later, though a camera reuses its buffer or the folder changes."""
    if isinstance(image, str | os.PathLike):
        return Path(image).absolute()
    if isinstance(image, np.ndarray) and image.size <= _core.MAX_PIXELS:
        return image.copy()
    return image


def _results[Result](
    outcomes: Generator[tuple[ImageLike, Result | Exception]], errors: str
) -> Generator[Result | ImageError]:
    with closing(outcomes):
        for index, (image, outcome) in enumerate(outcomes):
            if not isinstance(outcome, Exception):
                yield outcome
                continue
            source = image.path if isinstance(image, Image) else image
            path = source if isinstance(source, Path) else None
            error = ImageError(f"image {index}: {explained(outcome, path)}", index, path)
            error.__cause__ = outcome
            if errors == "raise":
                raise error
            yield error


def explained(error: Exception, path: Path | None) -> str:
    """The error's message, naming the file once."""
    message = str(error) or type(error).__name__
    return message if path is None or str(path) in message else f"{path}: {message}"


def threads() -> int:
    return min((os.process_cpu_count() or 1) + 1, _MOST_THREADS)


def map_in_order[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None,
    prefetch: int,
) -> Generator[tuple[Item, Result | Exception]]:
    """Each item with its result or its error. `Executor.map` would drain `items` first."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(threads(), prefetch)) if executor is None else executor
    pending: deque[tuple[Item, Future[Result]]] = deque()
    batch = os.urandom(16).hex()
    _STOPS[batch] = stop = threading.Event()
    try:
        try:
            for index, item in enumerate(items):
                pending.append((item, _submitted(pool, _Task(function, item, batch, index))))
                if len(pending) == prefetch:
                    yield _awaited(*pending.popleft())
        except Exception:  # the source broke, but what it gave before is still good
            yield from _drained(pending)
            raise
        yield from _drained(pending)
    finally:
        stop.set()
        for _, future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


@dataclass(frozen=True, eq=False, repr=False)
class _Task[Item, Result]:
    """One call. Dask runs tasks that look equal only once, so no two look equal."""

    function: Callable[[Item], Result]
    item: Item
    batch: str
    index: int

    def __dask_tokenize__(self) -> tuple[str, int]:
        return self.batch, self.index

    def __call__(self) -> Result:
        before = _core.watch(_STOPS.get(self.batch))
        try:
            return self.function(self.item)
        except KeyboardInterrupt as interrupt:
            if (stop := _core.watch(None)) is None or not stop.is_set():
                raise
            # No one waits for this any more, and a worker must not take it for its own Ctrl-C.
            raise RuntimeError("the batch was stopped") from interrupt
        finally:
            _core.watch(before)


def _submitted[Item, Result](pool: Executor, task: _Task[Item, Result]) -> Future[Result]:
    from concurrent.futures import BrokenExecutor, Future

    try:
        return pool.submit(task)
    except BrokenExecutor as error:  # a worker died, and the pool takes no more
        failed: Future[Result] = Future()
        failed.set_exception(error)
        return failed


def _drained[Item, Result](
    pending: deque[tuple[Item, Future[Result]]],
) -> Iterator[tuple[Item, Result | Exception]]:
    while pending:
        yield _awaited(*pending.popleft())


def _awaited[Item, Result](item: Item, future: Future[Result]) -> tuple[Item, Result | Exception]:
    try:
        return item, future.result()
    except Exception as error:
        return item, error


def with_progress[Item](items: Generator[Item], total: int | None) -> Generator[Item]:
    from tqdm import tqdm

    with closing(items):
        yield from tqdm(items, total=total, unit="image")
