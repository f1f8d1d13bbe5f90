import shlex

import pytest

from dental_lightning.runtime.shell import command_line


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"runs\cmae\best.ckpt", r"runs\cmae\best.ckpt"),
        ("Smith&Co", '"Smith&Co"'),
        ("C:\\My scans\\", '"C:\\My scans\\\\"'),
        ('["a", "b"]', '"[""a"", ""b""]"'),
        ("100%PATH%", '"100"^%"PATH"^%'),
        ("", '""'),
    ],
)
def test_a_word_stays_text_for_cmd(monkeypatch, word, typed):
    monkeypatch.setattr("sys.platform", "win32")
    assert command_line(["fit", word]) == f"fit {typed}"


def test_a_word_stays_text_for_other_shells(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    words = ["fit", "$(a) 'b'; c", r"d\e"]
    assert shlex.split(command_line(words)) == words
