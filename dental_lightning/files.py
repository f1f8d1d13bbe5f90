"""Writing files whole or not at all, and telling files apart by content."""

import csv
import hashlib
import io
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_csv(path: Path, rows: Sequence[Mapping[str, object]], columns: Sequence[str]) -> None:
    """A table in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    table = csv.writer(text)
    for cells in [columns, *([row.get(column, "") for column in columns] for row in rows)]:
        table.writerow(
            f"'{c}" if isinstance(c, str) and c.startswith((*"=+-@\t\r",)) else c for c in cells
        )
    write_whole(path, text.getvalue().encode(errors="backslashreplace"))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(*values: object) -> str:
    """A stable name for plain values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
