import json
import math
from dataclasses import fields
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from formats.samples import SHOW, columns, transcript_of, transcripts
from hypothesis import given, settings

from diglot.errors import FormatError
from diglot.formats import read_transcript, render
from diglot.transcript import Event, Section, Segment, Speaker, Transcript, Word

SCHEMA = json.loads(files("diglot.formats").joinpath("transcript.schema.json").read_bytes())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
VERSION_1 = Path(__file__).with_name("version-1.json")


def test_a_version_1_file_opens_whole():
    words = Word(1.0, 1.4, "Bos", 0.9), Word(1.4, 2.0, "días.")
    conditions = True, "2", "planned", "studio", "high", "music", (Event(3, "breath", "lexical", "next"),)

    assert read_transcript(VERSION_1) == Transcript(
        (Segment(1.0, 2.0, "Bos días.", "gl", 0.97, "Uxía", "tempo", words, *conditions, ((0, 3),)),),
        *(
            "news.wav",
            12.5,
            "small",
            "newsroom",
            {"languages": ["gl", "es"]},
            ("news.wav is damaged at 11 s",),
        ),
        speakers=(Speaker("Uxía", "female", "native", "coastal"),),
        sections=(Section(0.0, 12.5, "filler", "tempo"),),
        laid_out=True,
    )


def test_every_field_is_written_and_fits_the_schema():
    written = json.loads(render(read_transcript(VERSION_1), "json"))

    assert written == json.loads(VERSION_1.read_bytes())
    VALIDATOR.validate(written)


def test_the_schema_describes_every_field():
    VALIDATOR.check_schema(SCHEMA)
    assert set(SCHEMA["properties"]) == {"version", *(field.name for field in fields(Transcript))}
    for record in (Segment, Word, Event, Speaker, Section):
        assert set(SCHEMA["$defs"][record.__name__.lower()]["properties"]) == {f.name for f in fields(record)}
    assert not VALIDATOR.is_valid({"version": 1, "segments": [{"start": "soon"}]})


@settings(max_examples=15)
@given(transcripts())
def test_what_is_written_fits_the_schema(transcript):
    VALIDATOR.validate(json.loads(render(transcript, "json")))


def test_numpy_numbers_paths_and_infinity_give_strict_json():
    segment = Segment(np.float32(0.1), np.float64(0.1 + 0.2), "si", language_confidence=np.float32(0.7))
    settings = {"beam": np.int64(5), "profile": Path("a"), "end": math.inf}

    written = json.loads(
        render(transcript_of(segment, settings=settings), "json"), parse_constant=pytest.fail
    )

    assert written["settings"] == {"beam": 5, "profile": "a", "end": "Infinity"}
    assert [written["segments"][0][key] for key in ("start", "end", "language_confidence")] == [0.1, 0.3, 0.7]


def test_a_newer_version_is_refused(parsed):
    with pytest.raises(FormatError, match=r"version 2.*upgrade diglot"):
        parsed("json", '{"version": 2, "turns": []}')


def test_the_json_of_whisper_tools_is_read(parsed):
    words = [{"word": " It", "start": 0, "end": 1, "probability": 0.5}, {"word": "20"}]
    words.append({"word": " ends.", "start": 2, "end": 3, "score": 0.25})
    segment = {
        "id": 0,
        "start": 0,
        "end": 3,
        "text": " It 20 ends.",
        "tokens": [1],
        "speaker": 0,
        "words": words,
    }

    read = parsed("json", json.dumps({"language": "english", "model": {}, "segments": [segment]}))

    words = Word(0, 1, "It", 0.5), Word(1, 2, "20"), Word(2, 3, "ends.", 0.25)
    assert read.segments == (Segment(0, 3, "It 20 ends.", "en", speaker="0", words=words),)


def test_a_corrected_text_takes_the_times_of_the_old_words(parsed):
    corrected = render(SHOW, "json").decode().replace("Bos días, señora ministra.", "Boas tardes, ministra!")

    words = parsed("json", corrected).segments[0].words

    assert [word.text for word in words] == ["Boas", "tardes,", "ministra!"]
    assert (words[0].start, words[2].start, words[2].end) == (1.0, 2.5, 3.0)


def test_segments_are_put_in_order(parsed):
    content = '{"segments": [{"start": 5, "end": 6, "text": "b"}, {"start": 1, "end": 2, "text": "a"}]}'

    assert columns(parsed("json", content), "text") == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"start": 3, "end": 2, "text": ""}', "segment 2: need 0 <= start <= end"),
        ('{"start": 3, "text": ""}', "segment 2: .*missing.*end"),
        ('{"start": 3, "end": 4, "text": "", "language": "Galishun"}', "segment 2: unknown language"),
        ('{"start": 3, "end": 1e99, "text": ""}', "segment 2: .*1,000 hours"),
        ('{"start": 3 "end": 4}', "not valid JSON"),
    ],
)
def test_errors_name_the_line(parsed, bad, cause):
    with pytest.raises(FormatError, match=rf"given\.json:4: {cause}"):
        parsed(
            "json", f'{{"settings": {{"segments": []}},\n"segments": [\n{{"start": 0, "end": 1}},\n{bad}]}}'
        )
