from dataclasses import replace
from pathlib import Path

import pytest
from formats.samples import SHOW, columns, spoken, transcript_of, transcripts
from hypothesis import given
from lxml import etree

from diglot.errors import FormatError
from diglot.formats import read_transcript, render
from diglot.transcript import Event, Section, Segment, Speaker

DTD = Path("/etc/transcriber/trans-14.dtd")  # from Debian's transcriber package
PROGRAM = Path("/usr/share/tcltk/transcriber/tcl/Main.tcl")


@pytest.fixture(scope="module")
def check():
    """Holds a file to the DTD, and to Transcriber's rule that every level covers the time without a gap."""
    if not DTD.exists():
        pytest.skip("Transcriber is not installed")
    dtd = etree.DTD(DTD)

    def check(content):
        root = etree.fromstring(content)
        dtd.assertValid(root)
        for level in ("Section", "Turn"):
            spans = [(float(each.get("startTime")), float(each.get("endTime"))) for each in root.iter(level)]
            assert [start for start, _ in spans] == [0, *(end for _, end in spans[:-1])]
            assert all(start < end for start, end in spans)
        assert all(turn[0].get("time") == turn.get("startTime") for turn in root.iter("Turn"))

    return check


def turns(*contents):
    """A Galician file in which each turn lasts ten seconds."""
    body = "\n".join(
        f'<Turn speaker="a" startTime="{at}" endTime="{at + 10}"><Sync time="{at}"/>{content}</Turn>'
        for at, content in zip(range(0, 99, 10), contents, strict=False)
    )
    head = '<Trans xml:lang="gl"><Speakers><Speaker id="a" name="Ana"/></Speakers><Episode>'
    return f'{head}<Section type="report" startTime="0" endTime="99">\n{body}</Section></Episode></Trans>'


def spanish(extent):
    return f'<Event desc="es" type="language" extent="{extent}"/>'


def test_a_real_radio_transcript(corpus):
    read = read_transcript(corpus / "formats/frint980428.trs")
    overlap, other, laugh, *_, last = read.segments

    assert (overlap.start, overlap.end) == (other.start, other.end) == (0, 0.387)
    assert read.speakers == (Speaker(overlap.speaker, "male"), Speaker(other.speaker, "female"))
    assert "û" in other.text
    assert laugh.events == (Event(8, "rire"),)
    assert [section.type for section in read.sections] == ["filler", "nontrans", "filler", "report"]
    assert (last.language, last.topic, last.background, last.end) == (
        "fr",
        read.sections[3].topic,
        "music",
        20,
    )
    assert len(read.segments) == 10


def test_a_real_call(corpus):
    read = read_transcript(corpus / "formats/know.trs")

    assert columns(read, "style", "medium")[:3] == [
        (None, None),
        ("spontaneous", None),
        ("spontaneous", "telephone"),
    ]
    assert len(read.segments) == 14  # eleven turns, three of them shared


@pytest.mark.parametrize("name", ["frint980428.trs", "know.trs"])
def test_real_files_survive_a_trip_through_json(corpus, saved, check, name):
    original = read_transcript(corpus / "formats" / name)

    path = saved(read_transcript(saved(original, "json")), "trs")

    check(path.read_bytes())
    back = read_transcript(path)
    assert (back.segments, back.sections, set(back.speakers)) == (
        original.segments,
        original.sections,
        set(original.speakers),
    )


@given(transcripts(overlapping=True))
def test_what_is_written_is_valid(check, transcript):
    check(render(replace(transcript, sections=(Section(1.0, 4.0, "filler", "x"),)), "trs"))


def test_transcriber_itself_opens_ours(check, saved, tool, tmp_path, monkeypatch):
    galician = [
        each for each in SHOW.segments if each.language == "gl"
    ]  # its export leaves out foreign speech
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    tool("tclsh", PROGRAM, "-convertto", "stm", saved(transcript_of(*galician), "trs"))

    exported = read_transcript(tmp_path / "show.stm", encoding="latin1")
    assert columns(exported, "start", "end", "text") == [
        (each.start, each.end, each.text) for each in galician
    ]


def test_latin_1_is_used_if_it_can_be():
    latin, other = render(SHOW, "trs"), render(transcript_of(Segment(0, 1, "večer")), "trs")

    assert b'"ISO-8859-1"' in latin and "señora".encode("latin-1") in latin
    assert b'"UTF-8"' in other and "večer".encode() in other


def test_topics_become_sections(saved):
    assert read_transcript(saved(SHOW, "trs")).sections == (
        Section(0, 6, topic="saúde"),
        Section(6, 9, topic="tempo"),
    )


def test_speech_is_cut_where_an_overlap_begins_and_ends(saved):
    both = transcript_of(spoken(0, "one two three four", 1, speaker="A"), spoken(1, "no way", 1, speaker="B"))

    assert columns(read_transcript(saved(both, "trs")), "start", "end", "speaker", "text") == [
        (0, 1, "A", "one"),
        (1, 3, "A", "two three"),
        (1, 3, "B", "no way"),
        (3, 4, "A", "four"),
    ]


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ([f"dixo {spanish('begin')}¿cómo?{spanish('end')}"], [(0, "gl", "dixo"), (4, "es", "¿cómo?")]),
        ([f"un bueno{spanish('previous')} día"], [(0, "gl", "un"), (2, "es", "bueno"), (7, "gl", "día")]),
        ([f"un {spanish('next')}\nbueno día"], [(0, "gl", "un"), (2, "es", "bueno"), (7, "gl", "día")]),
        (
            [f"{spanish('begin')}a", f"b{spanish('end')}", "c"],
            [(0, "es", "a"), (10, "es", "b"), (20, "gl", "c")],
        ),
        ([f"{spanish('begin')}a", "b"], [(0, "es", "a"), (10, "gl", "b")]),
        ([f"{spanish('begin')}{spanish('end')}", ""], [(0, "es", ""), (10, "gl", "")]),
    ],
)
def test_language_events(parsed, contents, expected):
    assert columns(parsed("trs", turns(*contents)), "start", "language", "text") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (turns("a", '<Sync time="soon"/>'), "3: 'soon' is not a time"),
        (turns("a", '<Sync time="5"/>'), "3: the Sync at 5 s is out of order"),
        (turns('<Who nb="2"/>'), "2: the turn has no speaker number 2"),
        (turns("a").replace('speaker="a"', 'speaker="b"'), "2: the speaker 'b' is not declared"),
        (turns("a").replace(' endTime="10"', ""), "2: <Turn> has no endTime"),
    ],
)
def test_errors_name_the_line(parsed, content, message):
    with pytest.raises(FormatError, match=f"given.trs:{message}"):
        parsed("trs", content)
