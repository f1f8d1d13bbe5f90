"""A result that release f646ae7 stored opens whole: a synthetic jaw, corrected and approved."""

import json
import shutil
from pathlib import Path

from support import table

from dental_lightning import Result
from dental_lightning.cli.main import main

STORED = Path(__file__).parent / "stored"


def test_it_keeps_its_correction_and_approval_through_a_new_run(tmp_path):
    (tmp_path / "inbox/Baker").mkdir(parents=True)
    shutil.copy(STORED / "format-1-scan.stl", tmp_path / "inbox/Baker/UpperJawScan.stl")
    folder = shutil.copytree(STORED / "format-2-result", tmp_path / "out/Baker/UpperJawScan")
    old, record = (json.loads((folder / n).read_bytes()) for n in ("report.json", "labels.json"))
    for _ in range(2):
        result = Result.load(folder)
        new = result.report()
        for key in ("patient", "found", "approved", "confidence", "transform", "opinions"):
            assert new[key] == old[key]
        assert result.face_labels.tolist() == record["face_labels"]
        assert set(result.model_labels[result.face_labels == 18]) == {17}
        assert main(["predict", str(tmp_path / "inbox"), f"--out={tmp_path / 'out'}"]) == 0
    [row] = table(tmp_path / "out/summary.csv")
    assert (row["result"], row["approved"]) == ("Baker/UpperJawScan", "true")
    assert not list(folder.rglob("*.kept.*"))
