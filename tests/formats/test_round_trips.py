"""What is written comes back, in every format, whatever the text and however the file was saved since."""

import re
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from formats.samples import HOSTILE, SHOW, columns, short_texts, spoken, transcript_of, transcripts
from hypothesis import example, given, settings
from hypothesis import strategies as st

from diglot.errors import FormatError, OptionError
from diglot.formats import FORMATS, WriteOptions, format_named, format_of, read_text, read_transcript, render
from diglot.transcript import Segment

EVERYTHING = ("start", "end", "text", "language", "speaker", "topic", "mismatch")
KEPT = {
    **dict.fromkeys(["json", "csv", "tsv", "trs", "eaf", "textgrid", "stm", "ctm"], EVERYTHING),
    **dict.fromkeys(["vtt", "ttml"], ("start", "end", "text", "language", "speaker", "mismatch")),
    "srt": ("start", "end", "text"),
    "rttm": ("start", "end"),
}
WITH_TEXT = [name for name in KEPT if name != "rttm"]
XML = ["ttml", "trs", "eaf"]


def test_every_readable_format_is_tested():
    assert set(KEPT) == {name for name, entry in FORMATS.items() if entry.readable}


@pytest.mark.parametrize("name", KEPT)
@settings(max_examples=30)
@given(transcript=transcripts())
def test_round_trip(saved, name, transcript):
    assert columns(read_transcript(saved(transcript, name)), *KEPT[name]) == columns(transcript, *KEPT[name])


@pytest.mark.parametrize("name", WITH_TEXT)
def test_hostile_text_stays_text(saved, name):
    segments = (Segment(10.0 * index, 10.0 * index + 5, text) for index, text in enumerate(HOSTILE))

    back = read_transcript(saved(transcript_of(*segments), name))

    assert [segment.text for segment in back.segments] == HOSTILE


@pytest.mark.parametrize("name", WITH_TEXT)
@settings(max_examples=20)
@given(transcript=transcripts(st.lists(short_texts, max_size=8).map(" ".join), overlapping=True))
def test_overlapping_and_instant_segments_lose_no_character(saved, name, transcript):
    def characters(segments):
        return sorted("".join("".join(segment.text.split()) for segment in segments))

    assert characters(read_transcript(saved(transcript, name)).segments) == characters(transcript.segments)


@pytest.mark.parametrize("name", KEPT)
@settings(max_examples=15)
@given(
    text=st.text(st.characters() | st.sampled_from("\0\r\n\t\x0b\x85\u2028\ufeff\uffff\ud800"), max_size=20)
)
@example(text="\ud800\0")
def test_control_characters_cannot_break_a_file(saved, name, text):
    odd = Segment(1.0, 5.0, f"a{text}z", speaker=f"a{text}", topic=f"a{text}")

    back = read_transcript(saved(transcript_of(odd, Segment(9.0, 12.0, "end"), audio=f"{text}.wav"), name))

    assert columns(back, "start", "end") == [(1.0, 5.0), (9.0, 12.0)]


@pytest.mark.parametrize("name", ["json", "eaf", "textgrid", "ctm"])
def test_word_times_are_kept(saved, name):
    assert columns(read_transcript(saved(SHOW, name)), "words") == columns(SHOW, "words")


@pytest.mark.parametrize("name", ["json", "csv", "tsv", "trs", "eaf", "textgrid", "stm", "rttm"])
def test_cuts_without_text_are_kept(saved, name):
    cuts = transcript_of(
        Segment(0.0, 2.0, "", speaker="A"), Segment(2.0, 3.0, "", speaker="A"), Segment(4.0, 5.0, "")
    )

    assert columns(read_transcript(saved(cuts, name)), *EVERYTHING) == columns(cuts, *EVERYTHING)


@pytest.mark.parametrize("name", KEPT)
def test_a_recording_with_no_speech(saved, name):
    assert read_transcript(saved(transcript_of(duration=3.0), name)).segments == ()


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace('"UTF-8"', '"UTF-16"').encode("utf-16"),
    "empty lines": lambda text: ("\n\n" + text.replace("\n", "\n\n") + "\n\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("name", KEPT)
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_saved_another_way_reads_the_same(parsed, name, change):
    clean = render(SHOW, name)
    text = clean.decode("latin-1" if name == "trs" else "utf-8-sig").replace("ISO-8859-1", "UTF-8")

    assert parsed(name, RESAVED[change](text.replace("\r\n", "\n"))) == parsed(name, clean)


@pytest.mark.parametrize("name", KEPT)
@settings(max_examples=60)
@given(
    place=st.integers(0, 999),
    length=st.integers(0, 40),
    junk=st.sampled_from(["", "-", '"', "9" * 400, "\n", "x"]),
)
def test_a_damaged_file_is_read_or_refused_with_its_line(parsed, name, place, length, junk):
    content = render(SHOW, name)
    at = len(content) * place // 1000
    try:
        read = parsed(name, content[:at] + junk.encode() + content[at + length :])
    except FormatError as error:
        assert re.fullmatch(r".*given\.\w+:\d+: .+", str(error))
    else:
        assert all(0 <= segment.start <= segment.end < 10**7 for segment in read.segments)


@pytest.mark.parametrize("name", KEPT)
@pytest.mark.parametrize("content", [b"Dear colleague,\nhere is no transcript at all.\n", bytes(range(256))])
def test_something_else_is_refused(parsed, name, content):
    with pytest.raises(FormatError, match=r"given\.\w+:\d+: "):
        parsed(name, content)


def test_a_legacy_encoding_is_not_guessed_but_can_be_named(parsed):
    content = "1\n00:00:01,000 --> 00:00:02,000\nDobrý večer\n".encode("cp1250")

    with pytest.raises(FormatError, match=r"given\.srt:3: not UTF-8.*--encoding"):
        parsed("srt", content)
    with pytest.raises(OptionError, match="unknown encoding"):
        parsed("srt", content, encoding="czech")
    assert columns(parsed("srt", content, encoding="cp1250"), "text") == [("Dobrý večer",)]


def test_a_script_is_read_as_text(tmp_path):
    (tmp_path / "script.txt").write_bytes("Olá\r\nadeus\r".encode("utf-16"))

    assert read_text(tmp_path / "script.txt") == "Olá\nadeus\n"
    with pytest.raises(FormatError, match="diglot align"):
        read_transcript(tmp_path / "script.txt")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.srt").open("wb") as file:
        file.truncate(2**28 + 1)

    with pytest.raises(FormatError, match="256 MB"):
        read_transcript(tmp_path / "film.srt")


@pytest.mark.parametrize(("name", "root"), [("trs", "Trans"), ("eaf", "ANNOTATION_DOCUMENT"), ("ttml", "tt")])
def test_xml_expands_no_entity(parsed, tmp_path, name, root):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "own.dtd").write_text('<!ENTITY x "private">')
    bomb = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for doctype, body in [
        (f'[<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]', ">&x;"),
        (f'SYSTEM "{(tmp_path / "own.dtd").as_uri()}"', ">&x;"),
        (f'SYSTEM "{(tmp_path / "own.dtd").as_uri()}"', ' a="&x;">'),
        (f"[{bomb}]", ">&e9;"),
        (f"[{bomb}]", ' a="&e9;">'),
    ]:
        with pytest.raises(FormatError, match=r"(?i)given\.\w+:\d+: .*entit"):
            parsed(name, f"<!DOCTYPE {root} {doctype}>\n<{root}{body}</{root}>")


def test_formats_are_found_by_any_name():
    assert format_of("A.TEXTGRID") is format_named("Praat") is FORMATS["textgrid"]
    with pytest.raises(OptionError, match="choose from json"):
        format_named("docx")


def test_plain_text_names_speakers_where_they_change():
    again = replace(SHOW.segments[2], start=8.0, end=9.0, text="Non\nsei.", words=(), mismatch=True)

    assert render(transcript_of(*SHOW.segments[1:], again), "txt").decode().splitlines() == [
        "Marta: ¿Qué tal están ustedes?",
        "Uxía Souto: Moi ben, grazas.",
        "[mismatch] Non sei.",
    ]


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        (["Speaker 1"] * 2, "a\na\n"),
        (["Speaker 1", "Speaker 2"], "Speaker 1: a\nSpeaker 2: a\n"),
        (["Ana"], "Ana: a\n"),
    ],
)
def test_plain_text_does_not_name_a_lone_stranger(speakers, expected):
    assert (
        render(transcript_of(*(Segment(0, 1, "a", speaker=name) for name in speakers)), "txt").decode()
        == expected
    )


def test_the_report_is_a_format_and_says_when_it_has_no_audio():
    warnings = []

    page = render(SHOW, "html", WriteOptions(warn=warnings.append)).decode()

    assert "ministra" in page
    assert "bos días.wav is not there" in warnings[0]


def test_offset_and_language_apply_to_other_formats_than_subtitles(saved):
    back = read_transcript(saved(SHOW, "json", WriteOptions(offset_s=-1.5, only_language="Galician")))

    assert columns(back, "start", "end") == [(0.0, 1.5), (4.5, 6.0)]
    assert (back.segments[1].words[0].start, back.duration) == (4.5, 7.5)


def test_importing_the_package_loads_no_format():
    probe = "import sys, diglot.cli.convert; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout.split()

    assert "diglot.formats" in loaded
    assert not {"lxml", "msgspec", "regex", "budoux", "langcodes", "numpy"} & set(loaded)


@pytest.mark.parametrize("name", KEPT)
def test_an_hour_is_written_and_read_in_moments(saved, name):
    text = "O tempo para mañá, segundo a axencia, será de choiva no norte e de sol no sur."
    hour = transcript_of(*(spoken(6.0 * n, text, language="gl", speaker=f"s{n % 7}") for n in range(600)))
    started = time.process_time()

    back = read_transcript(saved(hour, name))

    assert time.process_time() - started < 2
    assert len(back.segments) >= 600
