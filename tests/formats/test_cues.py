"""How speech is laid out as subtitles."""

import unicodedata
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from formats.samples import SHOW, spoken, transcript_of, transcripts, words
from hypothesis import given
from hypothesis import strategies as st

from diglot.errors import OptionError
from diglot.formats import SubtitleOptions, WriteOptions, parse_frame_rate, parse_offset, read_transcript
from diglot.formats.subtitles import lay_out
from diglot.transcript import Segment, Word

NTSC = Fraction(30000, 1001)


def cues(*segments, duration=None, laid_out=False, **limits):
    transcript = transcript_of(*segments, duration=duration, laid_out=laid_out)
    laid = lay_out(transcript, WriteOptions(SubtitleOptions(**limits)))
    return [(round(cue.start, 3), round(cue.end, 3), cue.text) for cue in laid]


def lines(text, language, **limits):
    return [
        line
        for *_, cue in cues(Segment(0, len(text) / 5, text, language), **limits)
        for line in cue.split("\n")
    ]


def width(line):
    marks = sum(unicodedata.category(character) == "Mn" for character in line)
    return len(line) - marks + sum(unicodedata.east_asian_width(character) in "WF" for character in line)


@pytest.mark.parametrize(
    ("language", "cue"),
    [
        ("en", "If it rains tomorrow,\nwe will hold the meeting indoors."),
        ("en", "The council approved the budget\nand the mayor signed it."),
        ("gl", "O goberno aprobou onte a reforma\nda lei de montes de Galicia."),
        ("es", "Ayer por la tarde hablamos\ncon el Sr. Pérez Molina del asunto."),
    ],
)
def test_lines_break_at_phrases(language, cue):
    assert [text for *_, text in cues(spoken(0, cue.replace("\n", " "), language=language))] == [cue]


def test_cues_end_with_sentences_and_take_their_words_times():
    first, second = (
        "We waited for the ferry until it was dark.",
        "Nobody had told us that the crew was on strike.",
    )

    laid = cues(spoken(10, f"{first} {second}", 0.4, language="en"))

    assert [(start, end, text.replace("\n", " ")) for start, end, text in laid] == [
        (10, 13.52, first),  # nine words, less the gap
        (13.6, 17.6, second),
    ]


def test_a_cue_rather_ends_before_a_conjunction_than_saves_a_line():
    text = "The firm first concentrated on electric vehicles but soon began producing petrol-engined cars."

    assert cues(spoken(0, text, language="en"))[1][2].startswith("but soon")


def test_no_cue_stays_up_through_a_long_pause():
    segment = Segment(0, 6, "Well then", words=(Word(0, 1, "Well"), Word(5, 6, "then")))

    assert cues(segment) == [(0, 1, "Well"), (5, 6, "then")]


def test_a_cue_is_lengthened_into_the_silence_after_it_then_before_it():
    fast = Segment(5, 6, "x" * 16 + " " + "y" * 17)  # two seconds at 17 a second

    assert cues(fast)[0][:2] == (5, 7)
    assert cues(fast, reading_speed=10)[0][:2] == (5, 8.4)
    assert cues(fast, Segment(6.88, 9, "next", speaker="B"))[0][:2] == (4.8, 6.8)
    assert cues(fast, duration=6.2)[0][:2] == (4.5, 6.2)


def test_the_longest_duration_is_rounded_down_to_frames():
    ((start, end, _),) = cues(Segment(1.001, 2, "x" * 40), reading_speed=2, frame_rate=NTSC)

    assert (start, end) == (1.001, 7.975)  # 209 frames


def test_cues_that_cannot_be_read_in_time_are_reported_and_keep_their_text():
    warnings = []
    rushed = transcript_of(Segment(0, 1, "x" * 40, speaker="A"), Segment(1, 3, "Yes.", speaker="B"))

    laid = lay_out(rushed, WriteOptions(warn=warnings.append))

    assert laid[0].text == "x" * 40
    assert warnings[0].startswith("1 of 2 cues are too brief")


@pytest.mark.parametrize("change", [{}, {"speaker": "B"}, {"language": "es"}, {"mismatch": True}])
def test_brief_cues_are_joined_but_never_across_a_change(change):
    yes = Segment(0, 0.3, "Si.", "gl", speaker="A")

    laid = cues(yes, replace(yes, start=0.4, end=2, text="Claro.", **change))

    assert [text for *_, text in laid] == (["Si.", "Claro."] if change else ["Si. Claro."])


def test_people_who_talk_at_once_are_on_screen_together():
    first = Segment(0, 4, "I was saying", speaker="A")

    assert cues(first, Segment(1, 2.5, "No!", speaker="B")) == [(0, 4, "I was saying"), (1, 2.5, "No!")]
    assert cues(first, Segment(3.9, 6, "No!", speaker="B")) == [(0, 3.82, "I was saying"), (3.9, 6, "No!")]


@pytest.mark.parametrize(
    ("language", "text", "unbroken"),
    [
        (
            "zh",
            "今天下午，市政府召开新闻发布会（第三场），介绍了iPhone15和“智慧城市”的最新进展。" * 2,
            "iPhone15",
        ),
        (
            "ja",
            "きょうの午後、市役所で「スマートシティー」についての記者会見がちょっと開かれました。" * 2,
            "市役所",
        ),
        ("th", "วันนี้รัฐบาลแถลงข่าวเรื่องโครงการใหม่สำหรับประชาชนในกรุงเทพมหานครและจังหวัดใกล้เคียง" * 2, "ประชาชน"),
    ],
)
@pytest.mark.parametrize("line_length", [16, 26, 42])
def test_scripts_without_spaces(language, text, unbroken, line_length):
    laid = lines(text, language, line_length=line_length)

    assert "".join(laid) == text
    assert max(map(width, laid)) <= line_length
    assert sum(line.count(unbroken) for line in laid) == 2
    assert not [line for line in laid if line[0] in "，。、）”」ょっーะาำ" or line[-1] in "（“「เแโใไ"]
    assert not [line for line in laid if unicodedata.category(line[0]) == "Mn"]


def test_french_punctuation_stays_with_its_words():
    laid = lines("Il a dit : « pourquoi pas ? » et puis « bonsoir ! » encore", "fr", line_length=14)

    assert not [line for line in laid if line[0] in ":?!»" or line[-1] == "«"]


def test_a_word_wider_than_a_line_is_cut():
    assert [len(line) for line in lines("x" * 84, "en", max_duration_s=20)] == [42, 42]


@given(
    transcript=transcripts(st.lists(words, max_size=30).map(" ".join), overlapping=True),
    line_length=st.integers(8, 50),
    max_lines=st.integers(1, 3),
    frame_rate=st.sampled_from([None, Fraction(25), NTSC]),
)
def test_limits_hold_and_no_text_is_lost(transcript, line_length, max_lines, frame_rate):
    laid = lay_out(transcript, WriteOptions(SubtitleOptions(line_length, max_lines, frame_rate=frame_rate)))

    def characters(segments):
        return sorted((c, str(s.speaker), str(s.language)) for s in segments for c in "".join(s.text.split()))

    assert characters(laid) == characters(transcript.segments)
    for cue in laid:
        assert cue.text.count("\n") < max_lines
        assert all(sum(map(str.isalpha, line)) <= line_length for line in cue.text.split("\n"))
        assert 0.199 < cue.end - cue.start < 7.001
        for frames in (cue.start * (frame_rate or 1000), cue.end * (frame_rate or 1000)):
            assert frames == pytest.approx(round(frames))


def test_real_shows_keep_the_limits(corpus):
    for path in corpus.glob("shows/*.tsv"):
        laid = lay_out(read_transcript(path), WriteOptions())

        assert max(width(line) for cue in laid for line in cue.text.split("\n")) <= 42
        assert min(after.start - before.end for before, after in pairwise(laid)) > 0.0799


def test_a_subtitler_s_cues_are_kept_if_they_fit():
    tight = Segment(0, 0.5, "Too fast to\nread"), Segment(0.5, 9, "and slow")
    wide = Segment(10, 11, "If it rains tomorrow, we will hold the meeting indoors.", "en")

    assert cues(*tight, wide, laid_out=True) == [
        (0, 0.5, "Too fast to\nread"),
        (0.5, 9, "and slow"),
        (10, 11, "If it rains tomorrow,\nwe will hold the meeting indoors."),
    ]
    assert cues(Segment(0, 0.5, "Too\nfast"), laid_out=True, retime=True) == [(0, 1, "Too\nfast")]


def test_cues_of_one_language():
    warnings = []

    assert [cue.text for cue in lay_out(SHOW, WriteOptions(only_language="Spanish"))] == [
        "¿Qué tal están ustedes?"
    ]
    assert lay_out(SHOW, WriteOptions(only_language="pt", warn=warnings.append)) == ()
    assert warnings == ["nothing is in pt; the transcript has es, gl"]
    assert lay_out(transcript_of(Segment(0, 1, "好", "zh-Hant")), WriteOptions(only_language="zh"))
    with pytest.raises(OptionError, match="does not say what language"):
        lay_out(transcript_of(Segment(0, 1, "si")), WriteOptions(only_language="es"))


def test_an_offset_may_not_push_speech_before_zero():
    assert lay_out(SHOW, WriteOptions(offset_s=36000))[0].start == 36001
    with pytest.raises(OptionError, match="before zero"):
        lay_out(SHOW, WriteOptions(offset_s=-3))


@pytest.mark.parametrize(
    ("offset", "rate", "seconds"),
    [
        ("-2.5", None, -2.5),
        ("1:00:01,5", None, 3601.5),
        ("10:00:00:00", None, 36000),
        ("10:00:00:05", "25", 36000.2),
        ("01:00:00:00", "29.97", 3603.6),  # 108,000 frames
        ("01:00:00;00", "29.97", 107892 / NTSC),  # two fewer in each of 54 minutes
        ("00:01:00;02", "30000/1001", 1800 / NTSC),
        ("01:00:00:00", "23.976", 3603.6),
    ],
)
def test_offsets(offset, rate, seconds):
    assert parse_offset(offset, rate and parse_frame_rate(rate)) == pytest.approx(float(seconds), abs=1e-9)


@pytest.mark.parametrize(
    ("offset", "rate", "cause"),
    [
        ("00:00:00:05", None, "needs a frame rate"),
        ("00:00:00:25", Fraction(25), "no frame 25"),
        ("00:00:00;05", Fraction(25), "29.97"),
        ("00:01:00;01", NTSC, "skips that frame"),
        ("nan", None, "not a time"),
    ],
)
def test_bad_offsets(offset, rate, cause):
    with pytest.raises(OptionError, match=cause):
        parse_offset(offset, rate)


@pytest.mark.parametrize(
    "limits", [{"line_length": 0}, {"reading_speed": float("nan")}, {"min_duration_s": 8}]
)
def test_bad_limits(limits):
    with pytest.raises(OptionError, match="must be between"):
        SubtitleOptions(**limits)
