"""The examples in the manual run as they are written."""

import re
from pathlib import Path

import pytest
from ngram.builders import prose
from typer.testing import CliRunner

from diglot.cli.lm import app

MANUAL = (Path(__file__).parents[2] / "docs" / "language-models.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "example", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), ids=["words", "integers"]
)
def test_python_examples(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})  # each has assertions of its own


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["captions", "articles", "dev", "test"]):
        Path(f"{name}.txt").write_text("\n".join(prose(300, seed)))
    for command in re.findall(r"^diglot lm (.*)", MANUAL, re.MULTILINE):
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert "shared perplexity" in result.stdout
