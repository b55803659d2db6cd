"""STM, CTM and RTTM, held to NIST's own tools."""

import re
from dataclasses import replace

import pytest
from formats.samples import AWKWARD_NAMES, HOSTILE, SHOW, columns, spoken, transcript_of
from pyannote.database.util import load_rttm

from diglot.errors import FormatError
from diglot.formats import read_transcript, render
from diglot.transcript import Section, Segment, Speaker, Word

ROUGH = transcript_of(
    *(
        Segment(n, n + 20, text, speaker=AWKWARD_NAMES[n % len(AWKWARD_NAMES)])
        for n, text in enumerate(HOSTILE)
    ),
    audio="C:\\shows\\mañá (2).wav",
)


@pytest.mark.parametrize("name", ["stm", "ctm", "rttm"])
def test_the_validators_pass_ours(saved, tool, name):
    english = transcript_of(spoken(0, "“Well,” she said — it’s a well-known (and old) trick!", language="en"))
    options = [] if name == "rttm" else ["-l", "galician"]

    for transcript, flags in ((SHOW, options), (ROUGH, options), (english, [])):
        assert "ERROR" not in tool("sctk", f"{name}Validator", *flags, "-i", saved(transcript, name))


def test_sclite_counts_the_one_error_and_reports_by_language(saved, tool):
    heard = spoken(3.5, "Qué tal estás, ustedes", 0.5)
    hypothesis = saved(replace(SHOW, segments=(SHOW.segments[0], heard, SHOW.segments[2])), "ctm")
    files = ["-r", saved(SHOW, "stm"), "stm", "-h", hypothesis, "ctm"]

    report = tool("sctk", "sclite", *files, "-e", "utf-8", "-o", "rsum", "lur", "stdout")

    assert re.search(r"Sum\s*\|\s*3\s+11\s*\|\s*10\s+1\s+0\s+0\s", report)
    assert re.search(r"Set Sum/Avg.*\[7\]\s+0\.0.*\[4\]\s+25\.0", report)


def test_pyannote_reads_our_rttm(saved):
    (annotation,) = load_rttm(saved(SHOW, "rttm")).values()

    assert annotation.uri == "bos_dias"
    assert annotation.chart() == [("Uxía_Souto", 3.5), ("Marta", 2.0)]


def test_no_two_speakers_share_an_rttm_name(saved):
    read = read_transcript(saved(ROUGH, "rttm"))

    assert len({segment.speaker.lower() for segment in read.segments}) == len(AWKWARD_NAMES)


def test_chinese_is_scored_by_character():
    lines = render(transcript_of(Segment(0, 4, "你好，iPad。")), "stm").decode().splitlines()

    assert lines[-1] == "recording 1 unknown 0.000 4.000 <o> 你 好 iPad"


@pytest.mark.parametrize("name", ["stm", "ctm"])
def test_a_corrected_word_wins_over_the_comment(parsed, name):
    corrected = re.sub(r"(?m)^(bos_dias.*) ben\b", r"\1 mal", render(SHOW, name).decode())

    assert parsed(name, corrected).segments[2].text == "Moi mal grazas"


def test_people_who_say_the_same_words_at_once_keep_their_own(saved):
    both = transcript_of(
        spoken(0, "Well, no, yes.", 2, speaker="A"), spoken(1, "No, no, well!", 0.4, speaker="B")
    )

    assert columns(read_transcript(saved(both, "ctm")), "words") == columns(both, "words")


def test_an_stm_from_elsewhere(parsed):
    read = parsed(
        "stm",
        ";; a comment\ncall A inter_segment_gap 0 1\ncall\tA\tann\t1\t2.5\t<O,female>\t{ ok / okay } then\n"
        "call B bob 2 3 hi <sil>\ncall A x 3 4 <O> IGNORE_TIME_SEGMENT_IN_SCORING\n",
    )

    assert columns(read, "start", "end", "channel", "speaker", "text") == [
        (1, 2.5, "A", "ann", "ok then"),
        (2, 3, "B", "bob", "hi"),
    ]
    assert (read.audio, read.speakers, read.sections) == (
        "call",
        (Speaker("ann", "female"),),
        (Section(3, 4, "nontrans"),),
    )


def test_a_ctm_from_elsewhere_is_cut_at_pauses_and_by_channel(parsed):
    read = parsed(
        "ctm",
        "c 1 0 .5 good 0.9\nc 1 * * <ALT_BEGIN>\nc 1 .5 .5 day\nc 1 * * <ALT>\n"
        "c 1 .5 .5 bay\nc 1 * * <ALT_END>\n"
        "c 1 3 1 yes NA lex ann\nc 2 0.2 0.2 你\nc 2 0.4 0.2 好\n",
    )

    assert columns(read, "text", "channel", "speaker") == [
        ("good day", "1", None),
        ("你好", "2", None),
        ("yes", "1", "ann"),
    ]
    assert read.segments[0].words == (Word(0, 0.5, "good", 0.9), Word(0.5, 1, "day"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("stm", "a 1 ann 0 1 yes\nb 1 ann 0 1 no", r"2: holds more than one recording \(a and b\)"),
        ("stm", "a 1 ann 0", "1: expected recording, channel"),
        ("ctm", "\na 1 0 -1 yes", "2: '-1' is not a time"),
        ("ctm", "a 1 0 1 two words", "1: expected one word"),
        ("rttm", "SPEAKR a 1 0 1 <NA> <NA> ann <NA>", "1: 'SPEAKR' is not a type"),
    ],
)
def test_errors_name_the_line(parsed, name, content, message):
    with pytest.raises(FormatError, match=f"given.{name}:{message}"):
        parsed(name, content)
