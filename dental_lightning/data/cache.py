"""Prepared scans on disk, named by their content and settings."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError, safe_open

from dental_lightning.data.alter.variants import altered
from dental_lightning.data.base import without_base
from dental_lightning.data.posing import in_frame
from dental_lightning.data.prepare import prepare_labels, prepare_truth
from dental_lightning.datasets import tooth_meshes
from dental_lightning.datasets.scan import Scan, ScanFile
from dental_lightning.datasets.summary import Summary, refuse_bad_files, summarise
from dental_lightning.datasets.survey import cache_folder
from dental_lightning.dentition.pose import above_base
from dental_lightning.errors import naming_file
from dental_lightning.mesh.weld import weld
from dental_lightning.models.model import pose_model
from dental_lightning.preparation import Preparation
from dental_lightning.preparation.sample import Sample, prepare
from dental_lightning.runtime.files import digest, file_digest, write_whole
from dental_lightning.runtime.workers import gather_files

_VERSION = 5  # raise it whenever reading or preparing gives other arrays


@dataclass(frozen=True)
class CachedScan:
    file: ScanFile
    entry: Path
    summary: Summary


class ScanCache:
    """Entries appear whole or not at all, so a kill or a second run does no harm."""

    def __init__(self, folder: Path | None, preparation: Preparation) -> None:
        self.folder = cache_folder(folder)
        self.preparation = preparation

    def fill(self, files: Sequence[ScanFile]) -> dict[ScanFile, CachedScan]:
        """Prepare the scans that are not yet here. One error names all the bad files."""
        found = {file: cached for file in files if (cached := self._look_up(file))}
        lacking = [file for file in files if file not in found]
        added, errors = gather_files(self._add, lacking, "Preparing")
        refuse_bad_files(errors)
        return found | added

    def _add(self, file: ScanFile) -> CachedScan:
        with naming_file(file.path):
            stamps = [self._stamp(path) for path in (file.path, *file.label_files)]
            digests = [file_digest(path) for path in (file.path, *file.label_files)]
        for stamp, content in zip(stamps, digests, strict=True):
            write_whole(stamp, content.encode())
        if cached := self._open(file, digests):  # a copy, or a file that was only touched
            return cached

        with naming_file(file.path):
            scan = file.load()
            sample = self._prepare(scan, file)
        cached = CachedScan(file, self._entry(file, digests), summarise(scan))
        metadata = {"summary": json.dumps(asdict(cached.summary))}
        write_whole(cached.entry, safetensors.numpy.save(sample, metadata))
        return cached

    def _prepare(self, scan: Scan, file: ScanFile) -> Sample:
        if file.raw:
            scan = in_frame(scan)
        scan = altered(scan, file.variant, file.renumber, file.recapture)
        surface = weld(scan.mesh)
        if file.raw:
            surface = surface.select(above_base(surface))
        elif self.preparation.cut_base:
            surface = without_base(surface)
        mesh, sample = prepare(surface, self.preparation)
        if scan.labels is not None:
            sample |= prepare_labels(mesh, scan.mesh, scan.labels)
            if not file.variant:  # variants are never scored
                sample |= prepare_truth(mesh, scan.mesh, scan.labels)
        return sample

    def _look_up(self, file: ScanFile) -> CachedScan | None:
        with suppress(OSError):
            paths = (file.path, *file.label_files)
            return self._open(file, [self._stamp(path).read_text() for path in paths])
        return None

    def _open(self, file: ScanFile, digests: list[str]) -> CachedScan | None:
        entry = self._entry(file, digests)
        with suppress(OSError, SafetensorError), safe_open(entry, "numpy") as stored:
            return CachedScan(file, entry, Summary(**json.loads(stored.metadata()["summary"])))
        return None

    def _entry(self, file: ScanFile, digests: list[str]) -> Path:
        reading = (file.reader.__module__, file.path.suffix.lower(), file.jaw, file.numbering)
        if file.reader is tooth_meshes.load:  # their names are the labels
            digests = [*digests, *(path.name for path in file.label_files)]
        changes = (
            file.variant,
            file.recapture,
            file.renumber,
            (file.raw or self.preparation.cut_base) and pose_model().file.version,
        )
        return self.folder / "scans" / digest(_VERSION, digests, reading, changes, self.preparation)

    def _stamp(self, path: Path) -> Path:
        """Where the digest of an untouched file is noted, which spares reading it at every run."""
        stat = path.stat()
        state = (str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return self.folder / "digests" / digest(state)
