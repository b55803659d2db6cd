"""With real weights: in batches, in processes, on a cluster, and killed."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from functools import cache

import pytest
from archive.fakes import job, results, tree
from speech import DIGLOT, diglot

from benchmarks import loopback
from diglot import Identifier, IdentifyOptions, OptionError, Options, Transcriber
from diglot.archive import Transcribe
from diglot.formats import render

OPTIONS = Options(["en", "es"])
QUICK = ("--model", "tiny", "--languages", "en,es")


@cache
def one_by_one(folder):
    transcriber = Transcriber("tiny")
    return {
        path.relative_to(folder).with_suffix(".json").as_posix(): render(
            transcriber.transcribe(path, OPTIONS).transcript(), "json"
        ).decode()
        for path in folder.glob("*/*")
    }


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, loopback.two_nodes() as address:
        for name, value in loopback.ENVIRONMENT.items():
            patch.setenv(name, value)
        yield address


@pytest.mark.parametrize("workers", [1, 2])
def test_a_result_does_not_depend_on_its_batch_or_its_process(spoken, tmp_path, workers):
    job(tmp_path, Transcribe(OPTIONS), workers=workers).run(spoken)

    assert results(tmp_path) == one_by_one(spoken)


def test_a_killed_command_keeps_what_it_finished_and_a_rerun_does_the_rest(spoken, tmp_path):
    out, calls = tmp_path / "out", tmp_path / "calls.csv"
    os.mkfifo(tmp_path / "waits.wav")  # holds the first run up after two recordings
    first = [spoken / "en/0.wav", spoken / "en/1.wav"]
    with (
        subprocess.Popen(
            [
                DIGLOT,
                "transcribe",
                *first,
                tmp_path / "waits.wav",
                "-o",
                out / "en",
                "-f",
                "json",
                "--workers",
                "1",
                *QUICK,
            ]
        ) as process,
        (tmp_path / "waits.wav").open("wb"),
    ):
        process.send_signal(signal.SIGKILL)
    assert sorted(results(out)) == ["en/0.json", "en/1.json"]
    calls.write_text("\n".join(["path", *map(str, sorted(spoken.glob("en/*")))]))

    again = diglot(
        "transcribe", calls, "-o", out / "en", "-f", "json", "--turns-table", tmp_path / "all.csv", *QUICK
    )

    assert (again.returncode, again.stderr[:17]) == (0, "2 done, 2 skipped")
    assert results(out) == {name: text for name, text in one_by_one(spoken).items() if name.startswith("en")}
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        turns = [(row["path"], row["text"]) for row in csv.DictReader(file)]
    transcripts = map(json.loads, results(out).values())
    assert turns == [(each["audio"], segment["text"]) for each in transcripts for segment in each["segments"]]


def test_a_cluster_gives_the_same_results_through_fsspec(spoken, cluster, tmp_path):
    run = diglot(
        "transcribe", spoken.as_uri(), "-o", tmp_path.as_uri(), "-f", "json", "--cluster", cluster, *QUICK
    )

    assert (run.returncode, run.stderr) == (0, "")
    assert {name: text.replace("file://", "") for name, text in results(tmp_path).items()} == one_by_one(
        spoken
    )


def test_online_identification_on_a_cluster_learns_from_every_worker(spoken, cluster, tmp_path):
    options = IdentifyOptions(["en", "es"], online=True)
    stream = Identifier("tiny").stream(options)
    for copy in "abc":
        shutil.copytree(spoken, tmp_path / copy)
    first = list(stream.identify_all(sorted(tmp_path.glob("*/*/*"))))

    run = diglot("identify", tmp_path, "--online", "-f", "json", "--cluster", cluster, *QUICK)

    final = [each.as_data() for each in stream.final()]
    assert list(map(json.loads, run.stdout.splitlines())) == final
    assert final[0]["scores"] != first[0].as_data()["scores"]


def test_a_worker_killed_on_a_cluster_costs_nothing(cluster, tmp_path):
    calls = tree(tmp_path, *"abcdefgh", "unlucky", *"vwxyz")
    code = f"from archive.fakes import job; job('out', workers=None, cluster={cluster!r}).run('.')"

    subprocess.run(
        [sys.executable, "-c", code],
        cwd=calls,
        env=os.environ | {"PYTHONPATH": str(loopback.ROOT / "tests")},
        check=True,
    )

    assert (calls / "unlucky.seen").exists()
    assert [text.split()[0] for text in results(calls / "out").values()] == ["3244"] * 14


def test_a_cluster_that_is_not_there_is_an_error_at_once(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"127.0.0.1:{unused.getsockname()[1]}"

        with pytest.raises(OptionError, match=f"cannot reach a Ray cluster at {address}: Connection refused"):
            job(cluster=address).run(tree(tmp_path, "a"))
