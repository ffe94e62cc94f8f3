"""The command, from its arguments to its exit status."""

import os
import sys
from collections.abc import Generator, Sequence
from functools import partial
from typing import NamedTuple

from sureline._cli.inputs import UsageError
from sureline._cli.options import parser, recipe_of
from sureline._cli.plan import Job, plan
from sureline._cli.record import Records
from sureline._cli.run import Done, Run
from sureline._cli.table import Part
from sureline._detectors.batch import explained, map_in_order, with_progress

_INTERRUPTED = 130


class _Failure(NamedTuple):
    """Only the words, since an exception would keep its image in memory."""

    message: str
    lacked_memory: bool


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 if an image failed. A bad command exits with 2 before anything is done."""
    command, records = parser(), Records()
    options = command.parse_args(arguments)
    try:
        recipe = recipe_of(options)
        planned = plan(options.inputs, options.output, options.format, options.table, records)
        run = Run(planned, recipe, records, resume=options.resume, overwrite=options.overwrite)
        run.check()
        run.start()
    except (UsageError, ValueError, OSError) as error:
        command.error(str(error))
    try:
        outcomes = _outcomes(run, options.jobs, options.quiet)
        run.finish(list(map(_part, planned.jobs, outcomes, strict=False)))
    except KeyboardInterrupt:
        print("sureline: interrupted; --resume goes on from here", file=sys.stderr, flush=True)
        run.remove_drafts()
        os._exit(_INTERRUPTED)  # an ordinary exit would wait for the files being decoded
    except (UsageError, OSError) as error:
        print(f"sureline: {error}", file=sys.stderr)
        return 1
    if not options.quiet:
        print(_summary(outcomes), file=sys.stderr if options.output == "-" else sys.stdout)
    return int(any(isinstance(outcome, _Failure) for outcome in outcomes))


def _outcomes(run: Run, at_once: int, quiet: bool) -> list[Done | _Failure]:
    """That of each job in order. Failures are reported as they come."""
    jobs, outcomes = run.plan.jobs, dict[int, Done | _Failure]()
    shows_progress = sys.stderr.isatty() and len(jobs) > 1 and not quiet
    attempts = _attempts(run, at_once)
    for index, outcome in with_progress(attempts, len(jobs)) if shows_progress else attempts:
        outcomes[index] = outcome
        if isinstance(outcome, _Failure):
            clear_line = "\r\x1b[K" if shows_progress else ""
            print(f"{clear_line}sureline: {outcome.message}", file=sys.stderr)
    return [outcomes[index] for index in range(len(jobs))]


def _attempts(run: Run, at_once: int) -> Generator[tuple[int, Done | _Failure]]:
    from concurrent.futures import ThreadPoolExecutor

    jobs, crowded_out = run.plan.jobs, []
    pool = ThreadPoolExecutor(at_once)
    try:
        results = map_in_order(partial(_attempt, run), jobs, pool, 4 * at_once)
        for index, (_, outcome) in enumerate(results):
            if isinstance(outcome, Exception):
                raise outcome
            if (
                isinstance(outcome, _Failure)
                and outcome.lacked_memory
                and min(at_once, len(jobs)) > 1
            ):
                crowded_out.append(index)
            else:
                yield index, outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    # Another image may have had the memory, so each gets a turn alone.
    for index in crowded_out:
        yield index, _attempt(run, jobs[index])


def _attempt(run: Run, job: Job) -> Done | _Failure:
    try:
        return run.do(job)
    except Exception as error:  # whatever one image does, the others are done
        message = explained(error, job.image)
        if any(run.records.origins(output.path) for output in job.outputs):
            message += " (the results there are of an earlier run)"
        return _Failure(message, isinstance(error, MemoryError))


def _part(job: Job, outcome: Done | _Failure) -> Part:
    if isinstance(outcome, _Failure):
        return Part(job.name, None, outcome.message)
    return Part(job.name, outcome.part)


def _summary(outcomes: list[Done | _Failure]) -> str:
    done = [outcome.curves for outcome in outcomes if isinstance(outcome, Done)]
    fresh = [curves for curves in done if curves is not None]
    counts = {"failed": len(outcomes) - len(done), "already done": len(done) - len(fresh)}
    notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
    return f"{_counted(sum(fresh), 'curve')} in {_counted(len(fresh), 'image')}{notes}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
