"""The one schema of `report.json`."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from dental_lightning.dentition.fdi import JawName
from dental_lightning.dentition.finding import KINDS, Finding
from dental_lightning.dentition.pose import Pose
from dental_lightning.errors import BadScan, naming_file
from dental_lightning.results.format1 import upgrade_report

FORMAT = 2
REPORT = "report.json"

Point = tuple[float, float, float]
Row = tuple[float, float, float, float]
Outputs = dict[str, dict[str, Any]]
"""The optional files that were asked for, each with its settings."""
_DAMAGE = (msgspec.MsgspecError, ValueError, TypeError, IndexError, AttributeError, RecursionError)


@dataclass(frozen=True)
class ToothEntry:
    """One tooth.

    Attributes:
        confidence: From 0 to 1. It is 1 where a person gave the number.
        centroid: In the input's coordinates and unit.
        centroid_mm: The same in millimetres.
        width_mm: From `mesial` to `distal`. None if the tooth is only partly in the scan.
        height_mm: Of the clinical crown.
        axes: Unit vectors in the input's coordinates: `mesiodistal` points to mesial,
            `buccolingual` to the cheek or lip, and `long` to the biting surface.
        landmarks: By name, in the input's coordinates. Moving `mesial` or `distal` turns the
            mesiodistal axis, which runs through both. Moving `inner` or `outer` turns the other
            two axes about it. docs/anatomy.md defines the points and the angles.
    """

    number: int
    confidence: float
    centroid: list[float]
    centroid_mm: list[float]
    width_mm: float | None
    height_mm: float | None = None
    tip_degrees: float | None = None
    torque_degrees: float | None = None
    rotation_degrees: float | None = None
    axes: dict[str, Point] = field(default_factory=dict)
    landmarks: dict[str, Point] = field(default_factory=dict)


@dataclass(frozen=True)
class Transform:
    """A pose, with its 4 x 4 matrix into the frame."""

    matrix: tuple[Row, Row, Row, Row]
    unit: str | None
    inside_out: bool

    @classmethod
    def of(cls, pose: Pose) -> "Transform":
        x, y, z = np.column_stack([pose.matrix, pose.shift]).tolist()
        return cls((x, y, z, (0, 0, 0, 1)), pose.unit, pose.inside_out)

    @property
    def pose(self) -> Pose:
        matrix = np.array(self.matrix, np.float64)
        return Pose(matrix[:3, :3], matrix[:3, 3], self.inside_out, self.unit)


@dataclass(frozen=True)
class Source:
    """The file that was read. Scans that one run read have the same `added`."""

    path: str
    digest: str
    added: str = ""


@dataclass(frozen=True)
class Opinion:
    """What the model said of one jaw, whatever has been edited since."""

    jaw: JawName
    transform: Transform
    confidences: dict[int, float]
    findings: list[Finding]


@dataclass(frozen=True, kw_only=True)
class Report:
    """docs/results-folder.md says what each key means."""

    patient: str
    visit: str
    jaw: JawName | Literal["both"]
    approved: bool
    edited: bool
    needs_review: bool
    review_reasons: list[str]
    findings: list[Finding]
    confidence: float
    found: list[int]
    missing: list[int]
    teeth: list[ToothEntry]
    transform: dict[JawName, Transform]
    moved_landmarks: dict[int, dict[str, Point]] = field(default_factory=dict)
    asked_jaw: JawName | None
    asked_patient: bool = False
    written_patient: str | None = None
    model: dict[str, str]
    opinions: list[Opinion]
    source: Source | None
    outputs: Outputs = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    files_outdated: bool = False
    labels: dict[str, str]
    format: int = FORMAT

    def __post_init__(self) -> None:
        if not 1 <= len(self.opinions) <= 2:
            raise ValueError("`opinions` must hold one jaw or two")
        if not all(np.linalg.det(o.transform.pose.matrix) > 0 for o in self.opinions):
            raise ValueError("a `matrix` is no pose")
        if unknown := {f.code for o in self.opinions for f in o.findings} - KINDS.keys():
            raise ValueError(f"there is no finding {min(unknown)!r}")


def to_plain(value: Any) -> Any:
    """As it is after a trip through JSON."""
    return json.loads(json.dumps(msgspec.to_builtins(value)))


def read_report(folder: Path) -> Report:
    return read_report_and_plain(folder)[0]


def read_report_and_plain(folder: Path) -> tuple[Report, dict[str, Any]]:
    """The report, checked, and as the file has it, with any keys that a user has added."""
    with naming_file(folder / REPORT):
        try:
            plain = json.loads((folder / REPORT).read_bytes())
            if (version := plain["format"]) not in range(1, FORMAT + 1):
                raise BadScan(
                    f"its format is {version!r}, and this release reads 1 to {FORMAT}; "
                    "upgrade dental-lightning"
                )
            current = upgrade_report(plain) if version == 1 else plain
            report = msgspec.convert(current, Report, str_keys=True)
            if report.written_patient not in (None, report.patient):  # it was renamed by hand
                report = replace(report, asked_patient=True, files_outdated=True)
            return report, plain
        except KeyError as error:
            raise BadScan(f"it is damaged: it lacks {error}") from None
        except _DAMAGE as error:
            raise BadScan(f"it is damaged: {error}") from None


def encode_report(report: Report, earlier: dict[str, Any]) -> bytes:
    """With the keys that a user added to the `earlier` file."""
    plain = to_plain(report)
    for key in ("source", "model"):
        plain[key] = plain[key] and _with_added(plain[key], earlier.get(key))
    # A note on a tooth follows it to another number, where its place is the same.
    theirs = {str(t[key]): t for t in earlier.get("teeth", []) for key in ("number", "centroid")}
    plain["teeth"] = [
        _with_added(tooth, theirs.get(str(tooth["centroid"])) or theirs.get(str(tooth["number"])))
        for tooth in plain["teeth"]
    ]
    return json.dumps(_with_added(plain, earlier), indent=1).encode()


def _with_added(ours: dict[str, Any], theirs: dict[str, Any] | None) -> dict[str, Any]:
    return ours | {key: value for key, value in (theirs or {}).items() if key not in ours}
