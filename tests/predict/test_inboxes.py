"""`predict` on inboxes as labs keep them: every result is its patient's, and none is lost."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import table

from dental_lightning import Result, Segmenter
from dental_lightning.cli.main import main
from dental_lightning.datasets.synthetic.jaws import synthetic_jaw
from dental_lightning.mesh.formats import stl
from dental_lightning.mesh.mesh import Mesh
from dental_lightning.results.cases import group_cases
from dental_lightning.results.store import Store
from dental_lightning.runtime.files import bytes_digest

JAWS = {
    name: synthetic_jaw(name.lower(), np.random.default_rng(1), 3000).mesh
    for name in ("Upper", "Lower")
}


def scan(jaw, mark):
    """A scan that can be told by where it lies."""
    return stl.encode(Mesh(JAWS[jaw].vertices + np.array([1000 * mark, 0, 0]), JAWS[jaw].faces))


def mark_of(result):
    return round(result.teeth[min(result.teeth)].centroid[0] / 1000)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def predict(*words):
    try:
        return main(["predict", *map(str, words)])
    except SystemExit as ending:
        return ending.code


def rows(out, *columns):
    return sorted(tuple(row[c] for c in columns) for row in table(out / "summary.csv"))


def cases(out):
    found = group_cases(Store(out).reports()[0])
    return sorted(sorted(f.relative_to(out).as_posix() for f in case.reports) for case in found)


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    put(root / "inbox/Bäker/UpperJawScan.stl", scan("Upper", 1))
    put(root / "inbox/Chen/UpperJawScan.stl", scan("Upper", 2))
    put(root / "inbox/Chen/LowerJawScan.stl", scan("Lower", 3))
    assert predict(root / "inbox", "--out", root / "out") == 0
    return root


@pytest.fixture
def lab(first_day, tmp_path):
    """A copy, whose results know their scans where they now lie."""
    root = shutil.copytree(first_day, tmp_path.resolve() / "lab")
    for path in root.rglob("report.json"):
        report = json.loads(path.read_bytes())
        report["source"]["path"] = str(root / Path(report["source"]["path"]).relative_to(first_day))
        path.write_text(json.dumps(report))
    return root / "inbox", root / "out"


def test_results_mirror_the_inbox_and_pair_up(lab):
    out = lab[1]
    assert cases(out) == [["Bäker/UpperJawScan"], ["Chen/LowerJawScan", "Chen/UpperJawScan"]]
    assert main(["edit", str(out / "Bäker/UpperJawScan"), "--gum", "17", "--approve"]) == 0
    last = table(out / "summary.csv")[-1]
    assert (last["patient"], last["approved"], last["teeth"]) == ("Bäker", "true", "13")
    assert (out / "summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")  # which Excel needs


def test_renamed_folders_rename_their_patients_and_corrections_follow(lab, capsys):
    inbox, out = lab
    assert main(["edit", str(out / "Bäker/UpperJawScan"), "--renumber", "17=18"]) == 0
    for old, new in (("Bäker", "x"), ("Chen", "Bäker"), ("x", "Chen")):
        (inbox / old).rename(inbox / new)
    assert predict(inbox, "--out", out) == 0
    assert "teeth" not in capsys.readouterr().out.partition("Segmenting")[2]
    assert cases(out) == [["Bäker/LowerJawScan", "Bäker/UpperJawScan"], ["Chen/UpperJawScan"]]
    result = Result.load(out / "Chen/UpperJawScan")
    assert (result.patient, mark_of(result), 18 in result.teeth) == ("Chen", 1, True)


def test_a_reused_name_gets_a_new_result_and_its_own_case(lab):
    inbox, out = lab
    put(inbox / "Bäker/UpperJawScan.stl", scan("Upper", 4))
    put(inbox / "Bäker/LowerJawScan.stl", scan("Lower", 5))
    assert predict(inbox, "--out", out) == 0
    assert [mark_of(Result.load(out / f"Bäker/UpperJawScan{end}")) for end in ("", "-2")] == [1, 4]
    assert cases(out)[:2] == [
        ["Bäker/LowerJawScan", "Bäker/UpperJawScan-2"],
        ["Bäker/UpperJawScan"],
    ]


def test_other_settings_redo_only_what_nobody_has_checked(lab):
    inbox, out = lab
    assert main(["edit", str(out / "Bäker/UpperJawScan"), "--approve"]) == 0
    (out / "Bäker/UpperJawScan/preview.png").unlink()
    put(out / "Chen/UpperJawScan/note.txt", b"mine")
    assert predict(inbox, "--out", out, "--jaw=lower", "--also=vtp", "--workers=1") == 0
    assert rows(out, "patient", "jaw") == [("Bäker", "upper"), *[("Chen", "lower")] * 2]
    assert [len(list(out.rglob(n))) for n in ("*.png", "*.vtp", "note.txt")] == [3, 3, 1]


def test_a_patient_that_was_named_keeps_the_name(lab):
    inbox, out = lab
    assert predict(inbox / "Chen", "--out", out, "--patient", "=Ng") == 0
    assert predict(inbox, "--out", out) == 0
    assert rows(out, "patient") == [("'=Ng",), ("'=Ng",), ("Bäker",)]


def test_nothing_is_skipped_in_silence(lab, capsys):
    inbox, out = lab
    for name in ("Chen/Prep.dcm", "Chen/Bite1.stl", "Chen/order.xml", "broken.zip"):
        put(inbox / name, b"?")
    with zipfile.ZipFile(inbox / "Diaz.zip", "w") as archive:
        archive.writestr("Scans/upper.stl", scan("Upper", 7))
        archive.writestr("__MACOSX/Scans/._upper.stl", b"?")
    (out / "Bäker/UpperJawScan/report.json").write_text('{"format": 2')
    assert predict(inbox, "--out", out, "--exclude", "*BITE*") == 1
    printed, errors = capsys.readouterr()
    assert "Bite1.stl: excluded" in printed
    causes = ("Prep.dcm: it is a 3Shape", "broken.zip: the ZIP", "report.json: it is damaged")
    assert [sum(cause in line for line in errors.splitlines()) for cause in causes] == [1, 1, 1]
    found = rows(out, "status", "patient", "result")
    assert [row[0] for row in found].count("failed") == 3
    assert {("done", "Diaz", "Diaz/Scans/upper"), ("done", "Bäker", "Bäker/UpperJawScan-2")} <= {
        *found
    }


def test_a_summary_that_is_a_users_or_is_open_is_left_alone(lab, monkeypatch, capsys):
    inbox, out = lab
    annotated = (out / "summary.csv").read_bytes() + b"my note\r\n"
    put(out / "summary.csv", annotated)
    assert predict(inbox, "--out", out) == 0
    assert (out / "summary.kept.csv").read_bytes() == annotated

    def as_with_excel(source, target, replace=os.replace):
        if Path(target).name == "summary-2.csv":
            raise PermissionError(13, "in use")
        replace(source, target)

    put(out / "summary.csv", b"name,due\r\n")
    monkeypatch.setattr(os, "replace", as_with_excel)
    assert predict(inbox, "--out", out) == 0
    assert capsys.readouterr().out.endswith("summary-3.csv\n")
    assert (out / "summary.csv").read_bytes() == b"name,due\r\n"
    assert len(table(out / "summary-3.csv")) == 3


def test_a_device_that_is_not_there_is_one_error(lab, tmp_path, capsys):
    assert predict(lab[0], "--out", tmp_path / "new", "--device=cuda:99") == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "'cuda:99' cannot be used" in line


def test_threads_that_share_a_segmenter_get_their_own_answers():
    segmenter = Segmenter()
    meshes = [synthetic_jaw("upper", np.random.default_rng(n), 30_000).mesh for n in range(4)]
    serial = [segmenter.segment(mesh).face_labels for mesh in meshes]
    with ThreadPoolExecutor(4) as pool:
        for place, result in enumerate(pool.map(segmenter.segment, meshes * 2)):
            assert (result.face_labels == serial[place % 4]).all()


@pytest.mark.parametrize("seed", range(int(os.environ.get("INBOX_SEEDS", 2))))
def test_whatever_befalls_an_inbox_no_result_is_lost_or_anothers(lab, seed):
    inbox, out = lab
    rng, names = np.random.default_rng(seed), iter(["Diaz", "Eze", "Fox", "Gill", "Haas", "Ito"])
    marks, stored, approved = {1, 2, 3}, {1, 2, 3}, set()

    def start(*paths):
        words = [sys.executable, "-m", "dental_lightning", "predict", *paths, "--out", out]
        return subprocess.Popen(words, stdout=subprocess.DEVNULL)

    for mishap in rng.permutation(["killed", "at once", "partial"]):
        for mark in (max(marks) + 1, max(marks) + 2):  # in a new folder, or over another scan
            folder = (
                inbox / next(names) if rng.random() < 0.5 else rng.choice(sorted(inbox.iterdir()))
            )
            jaw = rng.choice(["Upper", "Lower"])
            put(folder / f"{jaw}JawScan.stl", scan(jaw, mark))
            marks.add(mark)
        rng.choice(sorted(inbox.iterdir())).rename(inbox / f"Renamed{len(marks)}")
        result = Result.load(chosen := rng.choice(sorted(Store(out).folders())))
        result.approve()
        result.save(chosen)
        approved.add(mark_of(result))

        scans = rng.permutation(sorted(inbox.rglob("*.stl"))).tolist()
        if mishap == "killed":
            with start(inbox) as process:
                while process.poll() is None and not any(out.glob(".*/*.draft")):
                    time.sleep(0.002)
                time.sleep(rng.uniform(0, 0.1))
                process.kill()
        elif mishap == "at once":
            assert [process.wait() for process in [start(inbox), start(inbox)]] == [0, 0]
        else:
            assert predict(*scans[: len(scans) // 2], "--out", out) == 0
        assert predict(inbox, "--out", out) == 0

        results = [Result.load(folder) for folder in Store(out).folders()]
        by_digest = {result.source.digest: result for result in results}
        assert len(by_digest) == len(results) == len(table(out / "summary.csv"))
        assert {mark_of(r) for r in results if r.approved} == approved
        assert all(
            r.source.digest == bytes_digest(scan(r.jaw.title(), mark_of(r))) for r in results
        )
        for path in scans:
            own = by_digest[bytes_digest(path.read_bytes())]
            assert (own.patient, own.source.path) == (path.parent.name, str(path))
        assert stored <= (stored := set(map(mark_of, results)))


def test_a_newer_model_redoes_only_what_nobody_has_changed(lab):
    inbox, out = lab
    assert main(["edit", str(out / "Chen/UpperJawScan"), "--renumber", "17=18"]) == 0
    for path in out.rglob("report.json"):
        report = json.loads(path.read_bytes())
        report["model"]["version"] = "older"
        path.write_text(json.dumps(report))
    assert predict(inbox, "--out", out) == 0
    versions = [report.model["version"] for report in Store(out).reports()[0].values()]
    assert [version == "older" for version in versions] == [False, False, True]


def test_a_patient_renamed_in_the_report_keeps_the_name(lab):
    inbox, out = lab
    path = out / "Bäker/UpperJawScan/report.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"patient": "Baker"}))
    assert predict(inbox, "--out", out) == 0
    assert rows(out, "patient")[0] == ("Baker",)
    assert json.loads(path.with_name("labels.json").read_bytes())["id_patient"] == "Baker"


def test_two_runs_at_once_follow_one_renamed_folder(lab):
    inbox, out = lab
    (inbox / "Chen").rename(inbox / "Diaz")
    script = """
import sys, time
from dental_lightning.cli.main import main
from dental_lightning.predict import batch
match = batch.match_results
batch.match_results = lambda *given: time.sleep(2) or match(*given)  # so that both get here
sys.exit(main())
"""
    words = [sys.executable, "-c", script, "predict", inbox, "--out", out]
    assert [run.wait() for run in [subprocess.Popen(words), subprocess.Popen(words)]] == [0, 0]
    assert sorted(path.name for path in (out / "Diaz").iterdir()) == [
        "LowerJawScan",
        "UpperJawScan",
    ]
