"""`diglot transcribe -` on a pipe, and files that are written as they grow."""

import json
import os
import signal
import subprocess
from itertools import pairwise

import pytest
from scipy.signal import resample_poly
from serving import two_sentences, wav
from speech import DIGLOT, MUSEUM, diglot, silence

from diglot import AudioOptions, Segment, Transcript, read_transcript
from diglot.audio.pipes import Pipe
from diglot.formats import FORMATS, WriteOptions, render
from diglot.formats.growing import GrowingFile

QUICK = "--model", "tiny", "--language", "en"
SEGMENTS = (
    Segment(0.5, 3, "Boas noites.", "gl", speaker="Ana"),
    Segment(3, 3.4, "7", "es", speaker="Ana"),
    Segment(
        3.4,
        9,
        "Un día de moita chuvia en toda a costa, con vento forte do norte, e mañá seguirá igual.",
        "gl",
        speaker="Luis",
    ),
)
ABOUT = Transcript((), duration=10, model="tiny")


def grown(name, segments, **options):
    file = GrowingFile(FORMATS[name], WriteOptions(**options))
    return [*map(file.add, segments), file.finish(ABOUT)]


@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("only_language", [None, "es"])
def test_growing_text_and_json_are_the_files_that_a_recording_gives(count, only_language):
    whole = Transcript(SEGMENTS[:count], duration=10, model="tiny")
    for name, parse in (("txt", bytes), ("json", json.loads), ("csv", bytes)):
        content = b"".join(grown(name, whole.segments, only_language=only_language))
        assert parse(content) == parse(render(whole, name, WriteOptions(only_language=only_language)))


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_growing_cues_come_at_once_and_never_overlap(name, tmp_path):
    parts = grown(name, SEGMENTS, offset_s=60)
    (tmp_path / f"a.{name}").write_bytes(b"".join(parts))
    cues = read_transcript(tmp_path / f"a.{name}").segments

    assert list(map(bool, parts)) == [True, True, True, False]
    assert " ".join(cue.text for cue in cues).split() == " ".join(each.text for each in SEGMENTS).split()
    assert all(60 <= a.end <= b.start for a, b in pairwise(cues))
    assert parts[2].startswith(b"3\n" if name == "srt" else b"00:01:03.400")


@pytest.mark.parametrize(("ends", "live"), [(True, False), (False, True)])
def test_a_pipe_that_stays_open_is_live_and_loses_no_byte(ends, live):
    content, (out, into) = wav(silence(0.5), rate=8000, subtype="ULAW"), os.pipe()
    with open(into, "wb", buffering=0) as writer:  # noqa: PTH123
        pipe = Pipe(out, "pipe")
        writer.write(content)
        if ends:
            writer.close()
        skip, options = pipe.plain_samples(AudioOptions())
        assert pipe.is_live(options) == live

    assert (options.raw_format, options.sample_rate, skip) == ("mulaw", 8000, len(content) - 8000)
    assert pipe.read() == content


def test_the_command_writes_each_sentence_as_it_ends_and_the_last_when_stopped():
    phone = wav(resample_poly(two_sentences()[:-16_000], 1, 2), rate=8000, format="RAW", subtype="ULAW")
    command = [DIGLOT, "transcribe", "-", "--raw-format", "mulaw", *QUICK]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(phone)
        process.stdin.flush()
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()

        assert (b"cold" in first, b"every day" in rest, process.wait()) == (True, True, 0)


def test_events_are_lines_of_json_and_a_file_can_be_kept_too(tmp_path):
    result = diglot(
        "transcribe", "-", "--events", "-f", "eaf", "-o", tmp_path, *QUICK, stdin=wav(two_sentences())
    )

    texts = [
        event["text"] for event in map(json.loads, result.stdout.splitlines()) if event["type"] == "final"
    ]
    assert [segment.text for segment in read_transcript(tmp_path / "stdin.eaf").segments] == texts
    assert texts[-1] == MUSEUM
    assert "--raw-format mulaw" in diglot("transcribe", "-", "--live", stdin=bytes(100)).stderr
