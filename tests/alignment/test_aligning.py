import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot import FormatError, Segment, Transcript, Word
from diglot.alignment import align_to, read_script, script_of
from diglot.alignment.matching import UNMATCHED, match_letters
from diglot.transcript import Section

LINES = [
    "The ferry to the islands leaves at dawn.",
    "Mañana habrá niebla en toda la costa.",
    "Nobody expected so much snow in April.",
    "O mercado abre os sábados pola mañá.",
]


def recognised(*sentences):
    """Sentence n is spoken from 10 n + 1 seconds on, half a second a word."""
    segments = []
    for number, sentence in enumerate(sentences):
        texts = sentence.split()
        words = tuple(
            Word(10 * number + 1 + i / 2, 10 * number + 1.5 + i / 2, text) for i, text in enumerate(texts)
        )
        segments.append(Segment(words[0].start, words[-1].end, sentence, "gl", 1.0, words=words))
    return Transcript(tuple(segments), audio="a.wav", duration=10.0 * len(sentences))


def aligned(lines, *sentences):
    return align_to(script_of("\n".join(lines)), recognised(*sentences))


def spans(transcript):
    return [(one.words[0].start, one.words[-1].end) if one.words else None for one in transcript.segments]


def test_a_script_keeps_its_text_and_gets_the_times_of_misheard_speech():
    heard = ["Duh fairy to the islands leaves at done", "manana abra niebla entoda la costa ya", *LINES[2:]]

    result = aligned(LINES, *heard)

    assert spans(result) == spans(recognised(*heard))
    assert [(one.text, one.language, one.mismatch) for one in result.segments] == [
        (line, "gl", False) for line in LINES
    ]
    assert result.segments[0].words[4] == Word(3.0, 3.5, "islands", 1.0)
    assert result.warnings == ()


def test_a_line_that_is_not_spoken_is_flagged_and_moves_no_other():
    result = aligned(LINES, LINES[0], *LINES[2:])

    assert [segment.mismatch for segment in result.segments] == [False, True, False, False]
    assert [spans(result)[index] for index in (0, 2, 3)] == [(1, 5), (11, 14.5), (21, 24.5)]


def test_a_line_in_place_of_another_is_flagged():
    result = aligned(LINES, LINES[0], "We bought fresh bread for the picnic", *LINES[2:])

    assert [segment.mismatch for segment in result.segments] == [False, True, False, False]


def test_speech_that_the_script_lacks_is_reported_and_moves_no_line():
    result = aligned([LINES[0], LINES[3]], *LINES)

    assert spans(result) == [(1, 5), (31, 34.5)]
    (warning,) = result.warnings
    assert "lacks the speech from 0:11" in warning.replace("0:00:11", "0:11").replace("00:11", "0:11")


def test_a_number_in_digits_matches_its_words():
    lines = ["Llegó en mil novecientos noventa y cinco a la ciudad.", "It opened in 1984 at last."]

    result = aligned(
        lines, "Llegó en 1995 a la ciudad", "it opened in nineteen hundred and eighty four at last"
    )

    assert [segment.mismatch for segment in result.segments] == [False, False]


def test_chinese_is_matched_across_scripts():
    result = aligned(["我們明天去學校。", "天氣很冷。"], "我 们 明 天 去 学 校", "天 气 很 冷")

    assert spans(result) == [(1, 4.5), (11, 13)]
    assert not any(segment.mismatch for segment in result.segments)


def test_a_transcript_keeps_its_labels_and_its_sections_move_along():
    segments = (Segment(100, 101, LINES[0], "en", speaker="anchor"), Segment(200, 201, LINES[1], "es"))

    result = align_to(
        Transcript(segments, sections=(Section(150, 300, topic="weather"),)), recognised(*LINES[:2])
    )

    assert [(one.start, one.language, one.speaker) for one in result.segments] == [
        (0.9, "en", "anchor"),
        (10.9, "es", None),
    ]
    assert result.sections == (Section(10.9, 14.7, topic="weather"),)


def test_hours_that_repeat_themselves_with_errors_and_a_long_cut_stay_in_step():
    rng = random.Random(0)
    story = [" ".join("".join(rng.choices("aeioubdklmnrst", k=5)) for _ in range(8)) for _ in range(100)]
    heard = [
        " ".join(word if rng.random() > 0.2 else word[:3] + "x" for word in line.split())
        for line in story * 12
    ]
    kept = [*range(500), *range(530, 1200)]

    result = aligned([story[index % 100] for index in kept], *heard)

    assert spans(result) == [(10 * index + 1, 10 * index + 5) for index in kept]


WORDS = st.lists(st.text("abc", min_size=1, max_size=4), max_size=25)


@given(WORDS, WORDS)
def test_matched_letters_are_in_order(written, heard):
    places = match_letters(written, heard)

    assert len(places) == len("".join(written))
    assert all(0 <= a < b < len("".join(heard)) for a, b in pairwise(places[places != UNMATCHED]))


@given(
    st.lists(st.text("ab ?—字", min_size=1, max_size=20), max_size=5),
    st.lists(WORDS.filter(bool).filter(lambda words: len(words) < 18), max_size=4),
)
def test_any_script_comes_back_whole_and_in_order(lines, sentences):
    script = script_of("\n".join(lines))

    result = align_to(script, recognised(*map(" ".join, sentences)))

    assert [one.text for one in result.segments] == [one.text for one in script.segments]


def test_a_paragraph_is_divided_into_sentences():
    sentences = [
        "Ask Dr. Ferro about the ferry, please.",
        *LINES,
        "¿Vienes mañana o te quedas en casa?",
        LINES[0],
    ]

    assert [one.text for one in script_of(" ".join(sentences)).segments] == sentences


def test_a_script_as_people_save_it(tmp_path):
    (tmp_path / "a.TXT").write_text("\r\n\r\n".join(LINES) + " \r\n", encoding="utf-8-sig", newline="")
    (tmp_path / "empty.txt").write_text("\n")

    assert [one.text for one in read_script(tmp_path / "a.TXT").segments] == LINES
    with pytest.raises(FormatError, match=r"empty\.txt: holds no text"):
        read_script(tmp_path / "empty.txt")
