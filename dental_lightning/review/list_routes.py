"""What the worklist's page asks for."""

import io
import os
from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from PIL import Image, ImageChops, ImageOps

from dental_lightning.mesh.read import READERS, UNREADABLE
from dental_lightning.results.derived import PREVIEW
from dental_lightning.results.summary import Unsegmented, read_unsegmented
from dental_lightning.review.drops import FOLDER
from dental_lightning.review.scene import chart
from dental_lightning.review.service import Served, Service
from dental_lightning.review.web import answer, receive_file
from dental_lightning.review.worklist import Entry, State, searchable
from dental_lightning.runtime.shell import command_line

_TITLE = 32  # pixels above a preview's panels
_THUMBNAIL = 176

router = APIRouter(prefix="/app", include_in_schema=False)


@router.get("/setup")
def setup(service: Served) -> Response:
    root = str(service.store.root)
    fit = ["dental-lightning", "fit", "--config", "configs/shipped/adapt.yaml"]
    command = command_line([*fit, "--data.root", root])
    return answer(
        chart() | {"root": root, "fine_tune": command, "endings": [*READERS, *UNREADABLE]}
    )


@router.get("/cases")
def cases(
    service: Served,
    search: str = "",
    state: State | Literal["all", "open", "failed"] = "all",
    limit: Annotated[int, Query(ge=1)] = 40,
) -> Response:
    service.worklist.look()
    is_loading, words = service.worklist.is_loading, searchable(search).split()
    entries, progress = service.worklist.entries(), service.drops.progress
    reports = [report for entry in entries for report in entry.case.reports.values()]
    found = [entry for entry in entries if all(word in entry.words for word in words)]
    problems = [p for p in _problems(service) if all(w in searchable(p["name"]) for w in words)]
    wanted = {"all": ("flagged", "unflagged", "approved"), "open": ("flagged", "unflagged")}
    shown = [entry for entry in found if entry.state in wanted.get(state, [state])]
    return answer(
        {
            "loading": is_loading,
            "results": len(reports),
            "approved": sum(report.approved for report in reports),
            "counts": Counter(e.state for e in found)
            | Counter(all=len(found), failed=len(problems)),
            "cases": [_row(service, entry) for entry in shown[:limit]],
            "problems": problems[:limit] if state == "failed" else [],
            "failures": sum(not problem["is_bite"] for problem in problems),
            "more": len(problems if state == "failed" else shown) > limit,
            "progress": {"done": progress.done, "total": progress.total},
        }
    )


@router.get("/results/{key}/thumbnail")
def thumbnail(service: Served, key: str) -> Response:
    """The first panel of the preview, in calmer colours."""
    path = service.worklist.folder(key) / PREVIEW
    if path.is_symlink() or not path.is_file():
        raise HTTPException(404, "it has no preview")
    with Image.open(path) as preview:
        panel = preview.convert("RGB").crop((0, _TITLE, preview.height - _TITLE, preview.height))
    panel = ImageOps.contain(panel, (_THUMBNAIL, _THUMBNAIL))
    red, green, blue = panel.split()
    shade = ImageChops.lighter(ImageChops.lighter(red, green), blue).convert("RGB")
    Image.blend(shade, panel, 0.42).save(buffer := io.BytesIO(), "JPEG", quality=90)
    return Response(buffer.getvalue(), media_type="image/jpeg")


@router.post("/drops")
def start_drop(service: Served) -> int:
    return service.drops.start()


@router.put("/drops/{number}")
async def add_to_drop(request: Request, service: Served, number: int, name: str) -> None:
    await receive_file(request, service.drops.place(number, name))


@router.post("/drops/{number}/segment")
def segment_drop(service: Served, number: int) -> None:
    service.drops.segment(number)


def _row(service: Service, entry: Entry) -> dict[str, Any]:
    reports = sorted(entry.case.reports.items(), key=lambda item: item[1].jaw == "lower")
    return {
        "patient": entry.case.patient,
        "visit": entry.case.visit,
        "state": entry.state,
        "first": service.worklist.key(next(iter(entry.case.reports))),
        "results": [
            {
                "key": service.worklist.key(folder),
                "name": service.worklist.name(folder),
                "picture": report.labels.get("faces", "") + "-" * report.files_outdated,
                "findings": [{"text": f.text, "teeth": f.teeth} for f in report.findings],
                **{key: getattr(report, key) for key in ("jaw", "found", "approved", "edited")},
            }
            for folder, report in reports
        ],
    }


def _problems(service: Service) -> list[dict[str, Any]]:
    """Each scan that got no result, and each result that cannot be read or written."""
    rows = [
        *reversed(service.drops.progress.problems),
        *(
            Unsegmented(str(path), "failed", cause)
            for path, cause in dict(service.upkeep.failures).items()
        ),
        *(Unsegmented(str(e.path), "failed", e.cause) for e in service.worklist.damaged()),
        *read_unsegmented(service.store),
    ]
    root, drops = f"{service.store.root}{os.sep}", f"{FOLDER}{os.sep}"
    return [
        {
            "name": row.input.removeprefix(root).removeprefix(drops),
            "cause": row.reasons,
            "is_bite": row.status == "bite",
        }
        for row in sorted(rows, key=lambda row: row.status == "bite")
    ]
