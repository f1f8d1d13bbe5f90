"""`measure`: a table of many cases' figures, and a page for each."""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dental_lightning.anatomy.figures import Figure
from dental_lightning.errors import BadFile
from dental_lightning.results.analysis import analyse_results, analysis_page
from dental_lightning.results.result import Result
from dental_lightning.results.selection import cases_of, run_jobs, selected
from dental_lightning.runtime.files import bytes_digest, encode_csv, file_digest, numbered
from dental_lightning.runtime.transaction import locked, replace_files

TABLE, PAGES = "measurements.csv", "measurements"
_WRITTEN = f"{PAGES}/.written.json"  # tells our files from those that a person has changed
_FIRST, _LAST = ["patient", "visit", "approved"], ["reasons", "results", "page"]
_LONGEST_NAME = 50  # characters, which fit any file system's 255 bytes


class Measured(NamedTuple):
    """What `measure` did.

    Attributes:
        rows: Those of the `table`, with None for a figure that cannot be had.
        errors: The results that could not be read.
    """

    table: Path
    rows: list[dict[str, Any]]
    errors: list[BadFile]


def measure(
    results: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = 1,
) -> Measured:
    """Measure the cases of a results folder, and write the table and pages there or into `out`."""
    chosen, errors = selected([results])
    jobs = [_Job((*case.reports,)) for case in cases_of(chosen)]
    done, failed = run_jobs(_Job.run, jobs, "Measuring", workers, "case")
    folder, rows, files = Path(out or results), [], dict[str, bytes]()
    for job, (row, page) in done.items():
        name = _free_name(f"{row['patient'] or job.path.name} {row['visit']}", files)
        files[name] = page.encode(errors="backslashreplace")
        rows.append(row | {"results": "; ".join(map(str, job.folders)), "page": name})
    keys = dict.fromkeys(key for row in rows for key in row if key not in (*_FIRST, *_LAST))
    cells = [row | {"approved": str(row["approved"]).lower()} for row in rows]
    has_accents = not str(cells).isascii()
    _write(folder, files | {TABLE: encode_csv(cells, [*_FIRST, *keys, *_LAST], has_accents)})
    return Measured(folder / TABLE, rows, errors + failed)


@dataclass(frozen=True)
class _Job:
    folders: tuple[Path, ...]

    @property
    def path(self) -> Path:
        return self.folders[0]

    def run(self) -> tuple[dict[str, Any], str]:
        analysis = analyse_results([Result.load(folder) for folder in self.folders])
        about = {key: getattr(analysis.case, key) for key in _FIRST}
        reasons = _reasons(analysis.figures)
        return about | analysis.values | {"reasons": reasons}, analysis_page(analysis)


def _reasons(figures: dict[str, Figure]) -> str:
    keys = defaultdict(list)
    for key, figure in figures.items():
        keys[figure.reason].append(key)
    return "; ".join(f"{' '.join(own)}: {reason}" for reason, own in keys.items() if reason)


def _free_name(title: str, files: dict[str, bytes]) -> str:
    # The prefix keeps clear of the names that Windows reserves, such as Con.
    stem = "case-" + "-".join(re.findall(r"\w+", title))[:_LONGEST_NAME]
    taken = {name.casefold() for name in files}
    names = (path.as_posix() for path in numbered(Path(PAGES, stem), ".html"))
    return next(name for name in names if name.casefold() not in taken)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """In place of the last run's files. One that a person has changed is kept aside."""
    folder.mkdir(parents=True, exist_ok=True)
    note = json.dumps({name: bytes_digest(content) for name, content in files.items()}).encode()
    with locked(folder):
        old: dict[str, str] = {}
        with suppress(OSError, ValueError):
            old = dict(json.loads((folder / _WRITTEN).read_bytes()))
            old[_WRITTEN] = file_digest(folder / _WRITTEN)
        replace_files(folder, [*files.items(), (_WRITTEN, note)], old)
