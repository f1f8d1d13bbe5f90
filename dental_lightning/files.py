"""Writing files whole or not at all, and telling files apart by content."""

import hashlib
import uuid
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(*values: object) -> str:
    """A stable name for plain values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
