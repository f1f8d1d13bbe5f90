"""The results and cases that a user's paths stand for, and working through them."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from dental_lightning.errors import BadFile
from dental_lightning.results.cases import Reports, StoredCase, group_cases
from dental_lightning.results.store import Store
from dental_lightning.runtime.workers import Item, gather_files, one_blas_thread, worker_count

Paths = Iterable[str | os.PathLike[str]]
Done = TypeVar("Done")


def selected(paths: Paths) -> tuple[Reports, list[BadFile]]:
    """The results at or under the paths, by their full paths, and those that are damaged."""
    reports: Reports = {}
    errors: list[BadFile] = []
    for path in map(Path, paths):
        found, damaged = Store(path.resolve()).reports()
        if not found and not damaged:
            raise BadFile(path, "it holds no result of `predict`")
        reports |= found
        errors += damaged
    return reports, errors


def cases_of(chosen: Reports) -> list[StoredCase]:
    """Their cases, each with any other jaw that lies in the same results folder.

    Two results folders may each have a patient of one name, so no case spans them.
    """
    stores: dict[Path, Reports] = {}
    for folder, report in chosen.items():
        store = Store.above(folder)
        root = store.root if store else folder.parent
        if root not in stores:
            stores[root] = store.reports()[0] if store else {}
        stores[root][folder] = report
    cases = (case for reports in stores.values() for case in group_cases(reports))
    return [case for case in cases if case.reports.keys() & chosen.keys()]


def run_jobs(
    job: Callable[[Item], Done],
    items: Sequence[Item],
    title: str,
    workers: int | None,
    unit: str = "scan",
) -> tuple[dict[Item, Done], list[BadFile]]:
    """As `gather_files`, but one worker is this process, so that a script needs no main guard."""
    if worker_count(workers, len(items)) > 1:
        return gather_files(job, items, title, workers, unit)
    done, errors = {}, []
    for item in items:
        try:
            with one_blas_thread():
                done[item] = job(item)
        except BadFile as error:
            errors.append(error)
    return done, errors
