import os
from pathlib import Path
from typing import NamedTuple

from dental_lightning.errors import BadFile
from dental_lightning.parallel import map_files


class Item(NamedTuple):
    path: Path


def job(item):
    if item.path.name == "3":
        os._exit(11)
    if item.path.name == "5":
        raise BadFile(item.path, "no good")
    return int(item.path.name) ** 2


def test_a_crash_or_an_error_costs_one_result():
    outcomes = {
        i.path.name: r for i, r in map_files(job, [Item(Path(str(n))) for n in range(9)], "")
    }
    assert "crashed" in outcomes.pop("3").cause
    assert str(outcomes.pop("5")) == "5: no good"
    assert outcomes == {str(n): n * n for n in (0, 1, 2, 4, 6, 7, 8)}
