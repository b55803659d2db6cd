import csv
import json
import shutil

from archive.fakes import job, results
from formats.samples import SHOW
from speech import diglot

from diglot import Identifier, IdentifyOptions, read_transcript, write_transcript
from diglot.archive import Identify
from diglot.profile import open_profile


def test_each_recording_gets_its_own_verdict_and_a_row(spoken, tmp_path):
    options, identifier = IdentifyOptions(["en", "es"]), Identifier("tiny")
    paths = sorted(spoken.glob("*/*"))

    job(tmp_path / "out", Identify(options), summary=tmp_path / "summary.csv").run(spoken)

    written = [json.loads(line) for line in results(tmp_path / "out").values()]
    assert written == [identifier.identify(path, options).as_data() for path in paths]
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["language"] for row in csv.DictReader(file)] == [each["language"] for each in written]


def test_a_transcript_of_the_same_name_is_not_replaced(spoken, tmp_path):
    write_transcript(SHOW, tmp_path / "0.json")

    (outcome,) = job(tmp_path, Identify()).run(spoken / "en/0.wav")

    assert "holds another kind of result" in outcome.error
    assert read_transcript(tmp_path / "0.json") == SHOW


def test_an_online_rerun_hears_only_new_recordings_and_judges_all(spoken, tmp_path):
    task, calls = Identify(IdentifyOptions(["en", "es"], online=True)), tmp_path / "in"
    shutil.copytree(spoken / "en", calls / "en")
    job(tmp_path / "out", task).run(calls)
    shutil.copytree(spoken / "es", calls / "es")

    again = job(tmp_path / "out", task).run(calls)

    assert [each.skipped for each in again] == [True] * 4 + [False] * 2
    assert list(results(tmp_path / "out").values()) == [
        each.content.decode() for each in job(task=task).run(calls)
    ]


def test_the_command_reads_a_table_and_saves_what_it_learned(spoken, tmp_path):
    paths = [*sorted(spoken.glob("en/*")), tmp_path / "gone.wav"]
    (tmp_path / "calls.csv").write_text("\n".join(["path", *map(str, paths)]))

    run = diglot(
        "identify",
        "calls.csv",
        "-m",
        "tiny",
        "-l",
        "en,es",
        "--online",
        "--save",
        "--profile",
        "p",
        cwd=tmp_path,
    )

    assert [line.split("\t")[:2] for line in run.stdout.splitlines()] == [
        [str(path), "en"] for path in paths[:4]
    ]
    assert run.returncode == 1 and run.stderr.startswith("error: calls.csv:6: ")
    assert list(open_profile(tmp_path / "p").parts) == ["languages"]
