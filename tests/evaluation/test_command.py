import json

import pytest
import typer
from typer.testing import CliRunner

from diglot.cli.evaluate import evaluate
from diglot.errors import DiglotError

app = typer.Typer()
app.command()(evaluate)

HEADER = "start\tend\tspeaker\tlanguage\ttext\n"
TRUTH = HEADER + "0\t4\tUxía\tgl\tBoas noites a todos\n4\t8\tLuis\tes\tEstá lloviendo en Vigo\n"
SAID = HEADER + "0\t5\t1\tgl\tboas noites todos\n5\t8\t2\tes\testa lloviendo en Vigo\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Write the files, then run the command among them."""
    monkeypatch.chdir(tmp_path)

    def command(arguments, files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return command


def test_tables(run):
    output = run("truth.tsv said.tsv --collar 0", {"truth.tsv": TRUTH, "said.tsv": SAID})

    lines = [" ".join(line.split()) for line in output.splitlines()]

    assert "Words 25.0% - 8 1 1 0" in lines
    assert "Uxía 25.0% 4 0 1 0 6.2%" in lines  # one letter of 16
    assert "Wrong or no language: 12.5% of the speech" in lines
    assert "es 3.0 s 1.0 s" in lines
    assert "Diarisation error: 12.5%" in lines
    assert "Topic" not in output


def test_json_with_accents_ignored(run):
    data = json.loads(
        run("truth.tsv said.tsv --format JSON --ignore-accents", {"truth.tsv": TRUTH, "said.tsv": SAID})
    )

    counts = {"reference": 8, "substitutions": 0, "deletions": 1, "insertions": 0}
    assert data["words"] == {"rate": 1 / 8, **counts, "interval": None}
    assert [(group["language"], group["words"]["rate"]) for group in data["by_language"]] == [
        ("gl", 0.25),
        ("es", 0),
    ]
    assert {"spoken": "es", "labelled": "gl", "seconds": 0.75} in data["languages"]["confusion"]
    assert data["diarisation"]["rate"] == 0.75 / 7


def test_two_systems_in_folders(run):
    files = {"truth/README.txt": "notes", "truth/._0.tsv": "junk", "truth/0.wav": "sound"}
    for day in range(8):
        files |= {f"truth/{day}.tsv": TRUTH, f"new/{day}.TSV": TRUTH, f"old/{day}.txt": "boas noites a todos"}

    data = json.loads(run("truth new --against old --format json", files))

    assert [group["recording"] for group in data["by_recording"]] == list("01234567")
    assert (data["words"]["rate"], data["against"]["words"]["rate"]) == (0, 0.5)
    assert data["difference"]["words"] == {
        "rate": -0.5,
        "interval": [-0.5, -0.5],
        "p_value": pytest.approx(2 / 2**8, abs=0.005),
    }
    assert "has fewer word errors" in run("truth new --against old", {})
    assert "has more word errors" in run("truth old --against new", {})
    assert "could be chance" in run("truth old --against old", {})


def test_json_is_preferred_among_formats_of_one_transcript(run):
    exact = json.dumps({"segments": [{"start": 0, "end": 1, "text": "ola"}]})

    output = run("truth said --format json", {"truth/a.txt": "Ola", "said/a.tsv": SAID, "said/a.json": exact})

    assert json.loads(output)["words"]["rate"] == 0


def test_speakers_names_in_plain_text_are_not_taken_for_words(run):
    with pytest.raises(DiglotError, match="'Speaker 1' looks like a speaker's name"):
        run("truth.tsv said.txt", {"truth.tsv": TRUTH, "said.txt": "Speaker 1: Boas noites\n"})


def test_a_label_cannot_steer_the_terminal(run):
    hostile = json.dumps({"segments": [{"start": 0, "end": 1, "text": "a", "speaker": "\x1b]0;x\x07"}]})

    assert "\x1b" not in run("a.json a.json", {"a.json": hostile})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("truth some", "some: no transcript for b$"),
        ("truth twice", "a.csv, a.tsv are for the same recording"),
        ("truth truth/a.tsv", "two files or two folders"),
        ("sound truth", "sound: the folder holds no transcript"),
        ("truth absent", "absent: no such file"),
        ("truth truth --collar -1", "collar"),
    ],
)
def test_mistakes_are_named(run, arguments, message):
    names = "truth/a.tsv truth/b.tsv some/a.tsv twice/a.tsv twice/a.csv twice/b.tsv sound/a.wav"

    with pytest.raises(DiglotError, match=message):
        run(arguments, dict.fromkeys(names.split(), TRUTH))
