"""Reading the command line, and running its jobs."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sureline import _core
from sureline._cli.formats import FORMATS, Format
from sureline._cli.plan import Job, UsageError, check_replaceable, plan, unfinished
from sureline._detectors.batch import explained, map_in_order, threads, with_progress
from sureline._detectors.detector import Detector
from sureline._detectors.presets import DEFAULT, DETECTORS
from sureline._io.atomic import remove_drafts
from sureline._io.image import as_image

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 if an image failed. A bad command exits with 2 before anything is done."""
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        detector = DETECTORS[options.detector]().with_eps(options.eps)
        planned = plan(options.inputs, options.output, options.format)
        if not options.overwrite:
            check_replaceable(planned)
        jobs = unfinished(planned) if options.resume else planned
    except (UsageError, ValueError, OSError) as error:
        parser.error(str(error))
    outputs = [output for job in jobs for output in job.outputs]
    if options.resume:
        remove_drafts(outputs)
    try:
        curves, failures = _run(jobs, detector, options.jobs, options.quiet)
    except KeyboardInterrupt:
        print("sureline: interrupted; --resume goes on from here", file=sys.stderr, flush=True)
        remove_drafts(outputs)
        os._exit(_INTERRUPTED)  # an ordinary exit would wait for the detections under way
    if not options.quiet:
        counts = {"failed": failures, "already done": len(planned) - len(jobs)}
        notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
        print(f"{_counted(curves, 'curve')} in {_counted(len(jobs) - failures, 'image')}{notes}")
    return 1 if failures else 0


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _run(jobs: list[Job], detector: Detector, at_once: int, quiet: bool) -> tuple[int, int]:
    """The numbers of curves and of failures."""
    from concurrent.futures import ThreadPoolExecutor

    curves = failures = 0
    pool = ThreadPoolExecutor(at_once)
    outcomes = map_in_order(partial(_do, detector), jobs, pool, 4 * at_once)
    shows_progress = sys.stderr.isatty() and len(jobs) > 1 and not quiet
    try:
        for job, outcome in with_progress(outcomes, len(jobs)) if shows_progress else outcomes:
            if isinstance(outcome, Exception):
                failures += 1
                clear_line = "\r\x1b[K" if shows_progress else ""
                print(f"{clear_line}sureline: {explained(outcome, job.image)}", file=sys.stderr)
            else:
                curves += outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return curves, failures


def _do(detector: Detector, job: Job) -> int:
    image = as_image(job.image)
    curves = detector(image)._reframed(_backdrop=image)  # so that the file is decoded once
    for output, format in job.outputs.items():
        output.parent.mkdir(parents=True, exist_ok=True)
        format.write(curves, output)
    return len(curves)


def _formats(text: str) -> list[Format]:
    names = text.lower().split(",")
    if not FORMATS.keys() >= set(names):
        raise argparse.ArgumentTypeError(f"{text!r} is not among {', '.join(FORMATS)}")
    return [FORMATS[name] for name in names]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sureline",
        usage="%(prog)s INPUT... -o OUT [options]",
        description="Find the curves in images, to a fraction of a pixel.",
        epilog="examples: sureline photo.jpg -o photo.svg; sureline scans -o results -f svg,csv",
    )
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="an image, or a folder of them")
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a folder, or for one image a file whose suffix gives the format",
    )
    add(
        "-f",
        "--format",
        type=_formats,
        action="extend",
        default=[],
        help=f"what to write in a folder, between commas: {', '.join(FORMATS)} (default: svg)",
    )
    add("-d", "--detector", choices=DETECTORS, default=DEFAULT, help="default: %(default)s")
    add("--eps", type=float, default=1.0, help="false alarms allowed per image (default: 1)")
    add("--resume", action="store_true", help="skip outputs that are newer than their image")
    add("--overwrite", action="store_true", help="also replace files that sureline did not write")
    add(
        "-j",
        "--jobs",
        type=_positive,
        default=threads(),
        metavar="N",
        help="images in memory at once; each uses all cores (default: %(default)s)",
    )
    add("-q", "--quiet", action="store_true", help="print only errors")
    add("--version", action="version", version=f"sureline {_core.VERSION}")
    return parser
