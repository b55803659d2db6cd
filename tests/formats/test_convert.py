import json

import pytest
import typer
from formats.samples import SHOW, columns
from typer.testing import CliRunner

from diglot.cli.convert import convert
from diglot.errors import DiglotError
from diglot.formats import read_transcript, write_transcript

app = typer.Typer()
app.command()(convert)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_transcript(SHOW, "show.json")
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


def test_the_extension_names_the_format_and_nothing_is_said(run):
    result = run("show.json new/show.EAF")

    assert (result.exit_code, result.output) == (0, "")
    assert read_transcript("new/show.EAF").segments == SHOW.segments


def test_standard_output_gets_json_or_the_format_asked_for(run):
    assert json.loads(run("show.json").stdout)["version"] == 1
    assert run("show.json - -f trs").stdout_bytes.count("señora".encode("latin-1")) == 1


def test_subtitle_options(run):
    result = run("show.json -f srt --only-language es --offset 10:00:00:00 --frame-rate 25 --line-length 16")

    assert result.stdout == "1\n10:00:03,520 --> 10:00:05,520\n¿Qué tal\nestán ustedes?\n\n"


def test_a_limit_of_time_applies_to_finished_cues_only_if_it_is_given(run):
    run("show.json a.srt")
    run("a.srt kept.vtt")
    run("a.srt slow.vtt --min-duration 2.2")

    assert columns(read_transcript("kept.vtt"), "end") == [(3,), (5.5,), (7.5,)]
    assert columns(read_transcript("slow.vtt"), "end") == [(3.2,), (5.7,), (8.2,)]


def test_a_warning_names_the_file(run):
    assert run("show.json a.srt --reading-speed 2").stderr.startswith("warning: a.srt: 3 of 3 cues")


def test_an_empty_input_is_not_passed_over_in_silence(run, tmp_path):
    (tmp_path / "failed.srt").touch()

    assert run("failed.srt out.vtt").stderr == "warning: failed.srt: holds no speech\n"


def test_an_input_with_another_extension_and_encoding(run, tmp_path):
    (tmp_path / "cuts.txt").write_bytes("start;end;text\n0;1,5;mañá\n".encode("cp1252"))

    assert run("cuts.txt --from csv --encoding windows-1252 -f stm").stdout.endswith(
        "cuts 1 unknown 0.000 1.500 <o> mañá\n"
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show.json ./show.json", "overwrite the input"),
        ("link.json show.json", "overwrite the input"),
        ("show.json a.wav -f srt --audio a.wav", "overwrite the input"),
        ("show.json out.docx", "names no transcript format"),
        ("show.json a.srt --only-language Spannish", "did you mean Spanish"),
        ("show.json a.srt --frame-rate fast", "not a frame rate"),
        ("show.json a.srt --frame-rate 0", "frame rate must be between"),
        ("show.json a.srt --tier words", "only ELAN and Praat"),
    ],
)
def test_a_refusal_changes_no_file(run, tmp_path, command, message):
    (tmp_path / "link.json").symlink_to("show.json")
    (tmp_path / "a.wav").write_bytes(b"RIFF")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with pytest.raises(DiglotError, match=message):
        run(command)

    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
