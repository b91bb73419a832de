"""The examples of the README and the manual run."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/dose.md", "docs/records.md", "docs/scaling.md", "docs/series.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(command, page, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    shell = "".join(blocks(page, "sh"))
    lines = re.findall(r"^(?:finecomb|cargo run --release --) (.*)", shell, re.M)
    assert lines
    for line in lines:
        assert command(*shlex.split(line)).stdout or "-o" in line
    for code in blocks(page, "python"):
        exec(code, {})
        assert capsys.readouterr().out
