"""A folder of many results: finding them, and giving each a place that is no other's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from dental_lightning.errors import BadFile
from dental_lightning.results.folder import all_files, is_result
from dental_lightning.results.labelled import LabelledScan
from dental_lightning.results.report import REPORT, Report, Source, read_report
from dental_lightning.runtime.files import is_litter, move_folder, numbered
from dental_lightning.runtime.transaction import (
    drafted,
    locked,
    read_settled,
    write_files,
)
from dental_lightning.runtime.workers import one_blas_thread

SUMMARY = "summary.csv"
_OWN = ".dental-lightning"


@dataclass(frozen=True)
class Store:
    """The `--out` of `predict`. Any number of processes may use it at once."""

    root: Path

    @classmethod
    def above(cls, folder: Path) -> "Store | None":
        """The store that a result lies in."""
        if (root := next((p for p in folder.parents if (p / _OWN).is_dir()), None)) is not None:
            return cls(root)
        return cls(folder.parent) if (folder.parent / SUMMARY).is_file() else None  # format 1

    @property
    def own(self) -> Path:
        """The hidden folder for its lock, its drafts and its note of the summary."""
        return self.root / _OWN

    def open(self) -> None:
        """Make it, or fail at once if it cannot be written to."""
        with self.locked():
            pass

    def locked(self) -> AbstractContextManager[None]:
        self.own.mkdir(parents=True, exist_ok=True)
        return locked(self.own)

    def matching(self) -> AbstractContextManager[object]:
        """Held from reading where results lie until they are moved, or two runs would both move."""
        return FileLock(self.own / "matching.lock")

    def folders(self) -> Iterator[Path]:
        """Every result folder, at any depth."""
        for parent, folders, files in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not is_litter(name))
            if files and is_result(Path(parent)):
                folders.clear()
                yield Path(parent)

    def reports(
        self, folders: Iterable[Path] | None = None
    ) -> tuple[dict[Path, Report], list[BadFile]]:
        """By folder, and an error for each that is damaged. By default those of all folders."""
        reports, errors = {}, []
        for folder in self.folders() if folders is None else folders:
            try:
                reports[folder] = settled_report(folder)
            except BadFile as error:
                errors.append(error)
            except OSError as error:
                errors.append(BadFile(folder, error.strerror or str(error)))
        return reports, errors

    def add(self, result: LabelledScan, place: Path) -> Path:
        """Store a new result at `place` below the root, or with a number if that is taken.

        If another process has just stored the same file there, that result stands.
        """
        with drafted(self.own) as draft:
            with one_blas_thread():
                write_files(draft, all_files(result))
            with self.locked():
                for folder in self._candidates(place):
                    if _is_free(folder):
                        return move_folder(draft, folder)
                    if _holds(folder, result.source):
                        break
        return folder

    def move(self, folder: Path, place: Path) -> Path:
        """Move a result to `place` below the root, or with a number if that is taken."""
        with self.locked():
            new = next(c for c in self._candidates(place) if c == folder or _is_free(c))
            if new != folder:
                move_folder(folder, new)
                with suppress(OSError):  # up to the first folder that holds anything
                    for parent in folder.relative_to(self.root).parents[:-1]:
                        (self.root / parent).rmdir()
        return new

    def _candidates(self, place: Path) -> Iterator[Path]:
        """No result lies inside another."""
        parent = self.root
        for name in place.parent.parts:
            parent = next(p for p in numbered(parent / name) if not (p.is_file() or is_result(p)))
        return (p for p in numbered(parent / place.name) if p != self.root / SUMMARY)


def settled_report(folder: Path) -> Report:
    return read_settled(folder, REPORT, lambda: read_report(folder))


def _is_free(folder: Path) -> bool:
    """Names are compared as a file system that ignores case would, since results get copied."""
    names = os.listdir(folder.parent) if folder.parent.is_dir() else []  # noqa: PTH208
    twins = (folder.with_name(name) for name in names if name.casefold() == folder.name.casefold())
    return all(twin.is_dir() and not any(twin.iterdir()) for twin in twins)


def _holds(folder: Path, source: Source | None) -> bool:
    with suppress(BadFile):
        theirs = read_report(folder).source
        return bool(
            source and theirs and (source.path, source.digest) == (theirs.path, theirs.digest)
        )
    return False
