"""`predict`: many scans into one folder of results."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from dental_lightning.dentition.patients import Naming, name_scans
from dental_lightning.errors import BadFile, DentalError
from dental_lightning.predict.inbox import gather
from dental_lightning.predict.job import Job, Outcome, Settings
from dental_lightning.predict.matching import match_results
from dental_lightning.predict.segmenter import model_versions
from dental_lightning.results.report import Report
from dental_lightning.results.store import Store
from dental_lightning.results.summary import Unsegmented, write_summary
from dental_lightning.runtime.files import real_place
from dental_lightning.runtime.transaction import remove_dead_drafts
from dental_lightning.runtime.workers import map_files


class Batch:
    """One run. `summary` is the file that it wrote at its end.

    Args:
        exclude: See `gather`.
        workers: Processes; by default one for each core.
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        out: Path,
        settings: Settings = Settings(),
        exclude: Sequence[str] = (),
        workers: int | None = None,
    ) -> None:
        model_versions(settings.model)  # a bad model file is one error, before any work
        self.inbox, self.store = gather(inputs, exclude), Store(out)
        self.settings, self.workers = settings, workers
        self.summary: Path | None = None

    def run(self) -> Iterator[Outcome | BadFile]:
        """Yield each outcome as it comes."""
        try:
            self.store.open()
        except OSError as error:
            raise DentalError(f"cannot write to {self.store.root}: {error.strerror}") from None
        with self.store.matching():
            reports, damaged = self.store.reports()
            folders = self._follow_moves(reports)
        namings = self._name(reports)
        yield from (
            Outcome(path, "excluded", "excluded on request") for path in self.inbox.excluded
        )
        yield from damaged

        unsegmented = []
        try:
            for outcome in self._outcomes(folders, namings):
                if isinstance(outcome, BadFile) or outcome.status == "bite":
                    patient = self.settings.patient or namings[outcome.path].patient
                    unsegmented.append(_row(outcome, patient))
                yield outcome
        finally:  # a run that is stopped still lists what it has done
            self.summary = write_summary(self.store, unsegmented)
            remove_dead_drafts(self.store.own)

    def _name(self, reports: dict[Path, Report]) -> dict[Path, Naming]:
        """Among the earlier scans too, so that part of an inbox is named as the whole would be."""
        paths = [*self.inbox.places, *(error.path for error in self.inbox.refused)]
        earlier = (Path(report.source.path) for report in reports.values() if report.source)
        context = [*map(real_place, paths), *(path for path in earlier if path.exists())]
        namings = name_scans(context, self.settings.patient_pattern)
        return {path: namings[real_place(path)] for path in paths}

    def _outcomes(
        self, folders: dict[Path, Path], namings: dict[Path, Naming]
    ) -> Iterator[Outcome | BadFile]:
        yield from self.inbox.refused
        started = datetime.now(UTC).isoformat()
        jobs = [
            Job(path, namings[path], self.store, place, folders.get(path), self.settings, started)
            for path, place in self.inbox.places.items()
        ]
        yield from (outcome for _, outcome in map_files(Job.run, jobs, "Segmenting", self.workers))

    def _follow_moves(self, reports: dict[Path, Report]) -> dict[Path, Path]:
        """Each scan's result, which follows a scan that was moved or renamed."""
        folders = match_results(self.inbox.places, reports)
        moved = [
            path
            for path, folder in folders.items()
            if (source := reports[folder].source) and Path(source.path).resolve() != path.resolve()
        ]
        for path in moved * 2:  # a place may come free, as when two folders have swapped names
            with suppress(OSError):  # one that is held open stays, under its right patient
                folders[path] = self.store.move(folders[path], self.inbox.places[path])
        return folders


def _row(outcome: Outcome | BadFile, patient: str) -> Unsegmented:
    path = str(real_place(outcome.path))
    if isinstance(outcome, BadFile):
        return Unsegmented(path, "failed", outcome.cause, patient)
    return Unsegmented(path, "bite", outcome.words, patient)
