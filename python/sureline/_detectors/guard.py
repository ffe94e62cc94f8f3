"""Running a detection so that a lack of memory is an error, and not the end of the process.

The core cannot go on once an allocation fails, and Linux kills a process that takes too much. How
much an image needs depends on what is in it. So work that fits at its worst simply runs, and other
work is tried in a forked copy of this process, whose death costs nothing.
"""

import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, NoReturn

from sureline import _core
from sureline._io.image import Image
from sureline._io.memory import fits
from sureline._io.warning_filter import filtering

# For a pixel, and for each channel: half as much again as `benchmarks/growth.py` finds at worst.
_WORST_BYTES, _WORST_BYTES_A_CHANNEL = 400, 16
# Other threads' work may be waiting for this thread's, so this one does not wait for ever.
_LONGEST_WAIT_SECONDS = 60
_POLL_SECONDS = 0.1


class _Ledger:
    """The memory that the detections under way may yet take."""

    def __init__(self) -> None:
        self.promised = 0
        self.changed = threading.Condition()
        self.thread = threading.local()
        self.is_trial = False


_LEDGER = _Ledger()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LEDGER.__init__)  # type: ignore[misc]


def guarded[Result](work: Callable[[], Result], image: Image, more: int = 0) -> Result:
    """What `work` makes of this image, or `MemoryError`. It may need `more` bytes than a detector.

    `work` must have no other effect, since it may be done in another process.
    """
    if _LEDGER.is_trial or getattr(_LEDGER.thread, "is_guarded", False):
        return work()
    height, width, channels = image.pixels.shape
    need = height * width * (_WORST_BYTES + _WORST_BYTES_A_CHANNEL * channels) + more
    with _LEDGER.changed:
        _LEDGER.changed.wait_for(
            lambda: not _LEDGER.promised or fits(_LEDGER.promised + need), _LONGEST_WAIT_SECONDS
        )
        is_safe = fits(_LEDGER.promised + need)
        _LEDGER.promised += need
    try:
        _LEDGER.thread.is_guarded = True
        return work() if is_safe else _tried_apart(work, f"{height} x {width}")
    finally:
        _LEDGER.thread.is_guarded = False
        with _LEDGER.changed:
            _LEDGER.promised -= need
            _LEDGER.changed.notify_all()


def _tried_apart[Result](work: Callable[[], Result], size: str) -> Result:
    import select
    import signal

    source, sink = os.pipe()
    with open(source, "rb") as reading, open(sink, "wb") as writing:
        # The child waits on no other thread: the core gives it a pool of its own.
        with filtering("ignore", DeprecationWarning):
            child = os.fork()
        if child == 0:
            reading.close()
            _report(work, writing)
        try:
            writing.close()
            answer = select.poll()
            answer.register(reading)
            while not answer.poll(1000 * _POLL_SECONDS):
                _core.check_interrupts()
            outcome: tuple[Result, Exception | None] = pickle.load(reading)
        except EOFError, pickle.UnpicklingError, MemoryError:
            raise MemoryError(
                f"there is not enough memory for an image of {size} pixels; crop it or reduce it"
            ) from None
        finally:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    if outcome[1] is not None:
        raise outcome[1]
    return outcome[0]


def _report(work: Callable[[], object], pipe: BinaryIO) -> NoReturn:
    """The child's whole life. It asks to be the first that the system kills, and dies quietly."""
    try:
        import faulthandler
        import resource

        _LEDGER.is_trial = True
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
        outcome: tuple[object, Exception | None]
        try:
            outcome = work(), None
        except Exception as error:
            outcome = None, _portable(error)
        pickle.dump(outcome, pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()
    finally:
        os._exit(0)


def _portable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:  # a user's own class may refuse in any way
        return RuntimeError(repr(error))
    return error
