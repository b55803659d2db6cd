import csv
import os
from dataclasses import replace

import pytest
from archive.fakes import Measure, job, record, results, tree

from diglot.archive import ModelChoice
from diglot.archive.machines import shares, workers_on
from diglot.errors import OptionError
from diglot.pipeline.models import Models
from diglot.whisper.checkpoint import find_checkpoint


def redone(outcomes):
    return [os.path.basename(each.location) for each in outcomes if not each.skipped]  # noqa: PTH119


def rows(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.fixture
def calls(tmp_path):
    return tree(tmp_path / "in", "a", "b", "x/c")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_rerun_does_only_what_is_new_changed_or_gone(calls, out):
    job(out).run(tree(calls, "d"))
    (out / "a.txt").write_text("corrected")
    os.utime(calls / "b.wav", (0, 0))
    (out / "x/c.txt").unlink()

    assert redone(job(out).run(tree(calls, "e"))) == ["b.wav", "e.wav", "c.wav"]
    assert list(results(out)) == ["a.txt", "b.txt", "d.txt", "e.txt", "x/c.txt"]
    assert results(out)["a.txt"] == "corrected"


def test_other_settings_weights_or_profile_do_everything_again(calls, out, tmp_path):
    def adapt():
        with Models("tiny").updating(tmp_path / "profile", "a test") as update:
            (update.stage("notes", 1, {}) / "notes.json").write_text("{}")

    adapt()
    first = job(out)
    adapted = replace(first, models=ModelChoice(profile=str(tmp_path / "profile")))
    jobs = [
        first,
        first,
        replace(first, task=Measure("!")),
        first,
        replace(first, models=ModelChoice("base")),
    ]
    jobs += [first, replace(first, models=ModelChoice("openai/whisper-tiny"), workers=None), adapted, adapted]

    assert [len(redone(each.run(calls))) for each in jobs] == [3, 0, 3, 3, 3, 3, 0, 3, 0]
    adapt()
    assert len(redone(adapted.run(calls))) == len(redone(replace(adapted, overwrite=True).run(calls))) == 3


def test_a_result_that_a_lone_run_replaced_is_not_taken_for_the_job_s(calls, out):
    job(out).run(calls)
    job(out, Measure("!")).run(calls / "a.wav")

    assert redone(job(out).run(calls)) == ["a.wav"]


def test_a_namesake_of_the_same_size_and_age_is_another_recording(tmp_path, out):
    for day in ("monday", "tuesday"):
        os.utime(record(tmp_path / day / "a.wav"), (0, 0))

        assert redone(job(out).run(tmp_path / day)) == ["a.wav"]


def test_what_a_kill_left_is_done_again_and_cleared_away(calls, out):
    job(out).run(calls)
    for receipt in (out / ".diglot").glob("*/*"):
        receipt.write_bytes(receipt.read_bytes()[:20])
    (out / "x/.diglot-0123.part").write_text("half")

    assert len(redone(job(out).run(calls))) == 3
    assert list(results(out)) == ["a.txt", "b.txt", "x/c.txt"]


def test_the_tables_cover_skipped_and_failed_recordings(calls, out, tmp_path):
    tabled = job(out, summary=tmp_path / "summary.csv", turns_table=tmp_path / "turns.tsv")
    job(out).run(calls)
    assert len(redone(tabled.run([calls / "a.wav", calls / "b.wav"]))) == 2  # their results hold no turns

    assert redone(tabled.run([calls, "gone.wav"])) == ["c.wav", "gone.wav"]

    header, first, _, _, failed = rows(tmp_path / "summary.csv")
    assert header[1:] == [
        "status",
        "duration",
        "speech",
        "language",
        "share_es",
        "share_gl",
        "output",
        "problem",
    ]
    assert first == [
        str(calls / "a.wav"),
        "done",
        "5.00",
        "4.00",
        "es",
        "0.750",
        "0.250",
        str(out / "a.txt"),
        "",
    ]
    assert failed[:2] == ["gone.wav", "failed"] and "no such file" in failed[-1].lower()
    assert rows(tmp_path / "turns.tsv", "\t")[1:] == [
        [str(calls / f"{name}.wav"), f"'={name[-1]}"] for name in ("a", "b", "x/c")
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"summary": "t.csv"}, "would overwrite the input"),
        ({"summary": "in/a.wav"}, "must end in .csv or .tsv"),
        ({"summary": "s.csv", "turns_table": "./s.csv"}, "a file each"),
        ({"workers": 0}, "number of workers"),
        ({"cluster": "local"}, "HOST:PORT"),
    ],
)
def test_mistakes_are_refused_before_any_work(calls, out, tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("path\nin/a.wav\n")

    with pytest.raises(OptionError, match=message):
        job(out, **settings).run("t.csv")
    assert not out.exists()


def test_one_recording_s_fault_is_its_own_but_a_setting_s_stops_the_job(calls, out):
    out.mkdir()
    (out / "x").touch()

    errors = [each.error for each in job(out).run(tree(calls, "bug"))]

    assert errors == [
        None,
        None,
        f"{calls / 'bug.wav'}: unexpected KeyError: 'oops'",
        f"{out / 'x/c.txt'}: Not a directory",
    ]
    with pytest.raises(OptionError, match="a bad setting"):
        job(workers=2).run(tree(calls, "fatal"))


def test_short_files_are_batched_and_one_bar_counts_all(calls):
    long, seen = record(calls / "long.wav", 3_000_000), []

    outcomes = job().run(calls, progress=lambda *state: seen.append(state))

    total = 3 * 3244 + long.stat().st_size
    assert [each.content.split()[2] for each in outcomes] == [b"True", b"True", b"False", b"False"]
    assert seen == sorted(seen) and seen[-1] == (total, total)


def test_a_killed_worker_costs_nothing_and_a_file_that_kills_costs_only_itself(tmp_path):
    calls = tree(tmp_path, *"abcdef", "poison", "unlucky", *"vwxyz")

    outcomes = job(workers=2).run(calls)

    assert [each.location for each in outcomes] == sorted(map(str, calls.glob("*.wav")))
    assert [each.error for each in outcomes if not each.content] == [
        f"{calls / 'poison.wav'}: its worker died 3 times, perhaps for lack of memory"
    ]
    processes = {int(each.content.split()[1]) for each in outcomes if each.content}
    assert len(processes) > 1 and os.getpid() not in processes
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_a_machine_is_filled_as_far_as_its_memory_allows():
    small = find_checkpoint("small")

    assert [workers_on(cores, 256e9, small) for cores in (1, 2, 3, 64)] == [1, 1, 1, 32]
    assert workers_on(64, 16e9, small) == 7  # 12.8 GB to use, at 1.8 GB each
    assert shares(64, 7) == [10, 9, 9, 9, 9, 9, 9]
