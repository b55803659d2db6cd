import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from ngram.builders import TOY_ARPA, prob, prose
from typer.testing import CliRunner

from diglot.cli.lm import app
from diglot.errors import DiglotError
from diglot.ngram import load


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "three.txt": ["A b.", "a B", "", "a, c!"],
        "gl.txt": prose(600, 0, 40, "g"),
        "es.txt": prose(600, 0, 40, "e"),
        "both.txt": prose(300, 1, 40, "g") + prose(100, 2, 40, "e"),
        "toy.arpa": [TOY_ARPA],
        "yes.txt": ["sí non", "sí quizais"],
        "empty.txt": [],
    }
    for name, lines in files.items():
        Path(name).write_text("\n".join(lines), encoding="utf-8")

    def command(arguments):
        result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--format json" in arguments else result.stdout

    return command


def test_train(run):
    printed = run("train three.txt --normalise --order 2 --smoothing good-turing -o m.arpa.gz")

    assert printed == "file       words  1-grams  2-grams\nm.arpa.gz      3        6        5\n"
    assert prob(load("m.arpa.gz"), "a b") == pytest.approx(1.5 / 3, rel=1e-5)


@pytest.mark.parametrize(
    ("option", "words"),
    [("--vocabulary-size 2", ["a", "b"]), ("--vocabulary yes.txt", ["sí", "non", "quizais"])],
)
def test_train_with_a_vocabulary(run, option, words):
    run(f"train three.txt --normalise {option} -o m.arpa")
    assert load("m.arpa").vocabulary.words == words


def test_perplexity_alone_and_on_shared_words(run):
    Path("other.txt").write_text("sí quizais", encoding="utf-8")
    run("train other.txt -o other.arpa")
    run("convert toy.arpa -o toy.safetensors")
    toy, other = run("perplexity toy.safetensors yes.txt --against other.arpa --format json")["scores"]

    assert toy["perplexity"] == pytest.approx(10 ** ((0.1 + 0.4 + 0.25 + 0.1 + 0.6) / 5))
    assert toy["shared_perplexity"] == pytest.approx(10 ** ((0.1 + 0.25 + 0.1 + 0.6) / 4))
    assert (toy["unknown_rate"], other["unknown_words"]) == (0.25, 1)
    assert run("perplexity toy.arpa yes.txt").split()[-2:] == ["25.00%", "1.95"]


def test_mix_fits_merges_limits_and_prunes(run):
    for name in ("gl", "es"):
        run(f"train {name}.txt --order 2 -o {name}.arpa")
    fitted = run("mix gl.arpa es.arpa --fit both.txt -o mix.arpa --format json")
    given = run("mix gl.arpa es.arpa --weights 1,3 --test both.txt --format json")
    small = run("mix gl.arpa es.arpa -o small.arpa --vocabulary-size 10 --prune 1 --format json")

    assert [row["weight"] for row in fitted["weights"]] == pytest.approx([0.75, 0.25], abs=0.04)
    assert [row["weight"] for row in given["weights"]] == [0.25, 0.75]
    assert fitted["scores"][0]["perplexity"] < given["scores"][0]["perplexity"]
    assert len(load("mix.arpa").vocabulary) == 80
    assert small["written"] == [{"file": "small.arpa", "words": 10, "1-grams": 13, "2-grams": 0}]


def test_prune(run):
    run("train gl.txt -o m.arpa")
    sizes = run("prune m.arpa --threshold 1e-3 -o small.arpa --format json")
    assert (
        0 < load("small.arpa").model.sizes[1] == sizes["written"][0]["2-grams"] < sizes["read"][0]["2-grams"]
    )


def test_filter_keeps_lines_as_they_were(run):
    spanish = [f"{line.upper()}." for line in prose(50, 3, 40, "e")]
    Path("more.txt").write_text("\n\n".join(spanish))

    assert run("filter gl.txt more.txt --like es.txt --normalise --keep 0.076").splitlines() == spanish
    run("filter more.txt gl.txt --like es.txt --normalise -o kept.txt.gz")
    kept = gzip.decompress(Path("kept.txt.gz").read_bytes()).decode().splitlines()
    assert set(kept) <= set(spanish) and len(kept) > 45


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train gl.txt empty.txt -o toy.arpa", "empty.txt: the file is empty"),
        ("train gl.txt -o ./gl.txt", "is an input"),
        ("train gl.txt --order 99 -o toy.arpa", "order must be"),
        ("mix toy.arpa toy.arpa --weights 1", "2 models but 1 weights"),
        ("mix toy.arpa toy.arpa --weights half", "takes numbers"),
        ("mix toy.arpa --prune 1e-7", "need --output"),
        ("perplexity yes.txt toy.arpa", "yes.txt: not a language model"),
        ("filter gl.txt --like es.txt --keep 25", "at most 1"),
    ],
)
def test_a_refusal_loses_nothing(run, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(DiglotError, match=message):
        run(arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_command_module_is_light():
    code = "import sys, diglot.cli.lm; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"False\n"
