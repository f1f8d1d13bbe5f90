"""Commands for a user to paste, in which a name stays one word of text."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_for_cmd, words)) if sys.platform == "win32" else shlex.join(words)


def _for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` would leave `&` and `%NAME%` for cmd.exe to act on."""
    if re.fullmatch(r"[\w./:\\=+-]+", word):
        return word
    parts = [re.sub(r'(\\*)("|$)', r"\1\1\2\2", part) for part in word.split("%")]
    return "^%".join(f'"{part}"' if part else "" for part in parts) or '""'
