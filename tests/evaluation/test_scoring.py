import random
import time
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.errors import DiglotError, OptionError
from diglot.evaluation import Diarisation, Errors, Options, compare, evaluate, evaluate_all, text, words
from diglot.transcript import Segment, Transcript

EXACT = Options(collar_s=0, resamples=100)


def transcript(*rows):
    """Each row: start, end, text, and optionally language, speaker and topic."""
    names = "language", "speaker", "topic"
    return Transcript(tuple(Segment(*row[:3], **dict(zip(names, row[3:], strict=False))) for row in rows))


def plain(content):
    return transcript((0, 0, content))


@pytest.mark.parametrize(
    ("content", "kept", "ignored"),
    [
        ("¿Está AQUÍ, l’àvia?", "está aquí l àvia", "esta aqui l avia"),
        ("esta\u0301 co\u00adoperar", "está cooperar", "esta cooperar"),
        ("Straße STRASSE İyi ﬁn", "strasse strasse iyi fin", "strasse strasse iyi fin"),
        ("我用iPhone１２。", "我 用 iphone12", "我 用 iphone12"),
        ("がっこうのコーヒー", "が っ こ う の コ ー ヒ ー", "が っ こ う の コ ー ヒ ー"),
        ("किताब कुतुब।", "किताब कुतुब", "किताब कुतुब"),
        ("สวัสดี", "ส วั ส ดี", "ส วั ส ดี"),
        ("안녕 하세요", "안녕 하세요", "안녕 하세요"),
        ("\u200fשלום\u200bעולם … ♪", "שלום עולם", "שלום עולם"),
    ],
)
def test_words(content, kept, ignored):
    assert words(content) == kept.split()
    assert words(content, ignore_accents=True) == ignored.split()


def test_accents_count_unless_ignored():
    pair = plain("él está"), plain("el está")

    assert evaluate(*pair).words == Errors(2, 1, 0, 0)
    assert evaluate(*pair).characters == Errors(6, 1, 0, 0)
    assert evaluate(*pair, Options(ignore_accents=True)).words.rate == 0


def test_errors_are_charged_to_the_references_labels():
    reference = transcript(
        (0, 2, "bom dia a todos", "pt-BR", "Ana", "news"),
        (2, 4, "good morning", "en", "Bo", "news"),
        (4, 6, "até logo", "pt", "Bo"),
    )

    result = evaluate(reference, plain("bom dia todos very food morning até logo logo"))

    # "a" is deleted. "very" belongs with the wrong "food", and not with the right "todos".
    assert {tag: e.words for tag, e in result.by_language.items()} == {
        "pt": Errors(6, 0, 1, 1),
        "en": Errors(2, 1, 0, 1),
    }
    assert {name: e.words for name, e in result.by_speaker.items()} == {
        "Ana": Errors(4, 0, 1, 0),
        "Bo": Errors(4, 1, 0, 2),
    }
    assert {topic: e.words.rate for topic, e in result.by_topic.items()} == {"news": 3 / 6, None: 1 / 2}
    assert result.by_language["en"].characters.reference == len("goodmorning")


sentences = st.lists(st.sampled_from(["a", "ab", "b", "cé", "好"]), max_size=25)


@given(sentences, sentences, st.sets(st.integers(0, 25)), st.floats(0, 50))
def test_cuts_and_times_of_the_hypothesis_change_no_count(spoken, written, cuts, step):
    reference = transcript(*((i, i + 1, word, ["ca", "es"][i // 3 % 2]) for i, word in enumerate(spoken)))
    bounds = pairwise(sorted({0, 25} | cuts))
    cut = transcript(
        *((a * step, b * step, " ".join(written[a:b]), None, "XY"[i % 2]) for i, (a, b) in enumerate(bounds))
    )

    whole, parts = evaluate(reference, plain(" ".join(written)), EXACT), evaluate(reference, cut, EXACT)

    assert whole == parts
    assert sum(errors.characters.total for errors in whole.by_language.values()) == whole.characters.total
    assert whole.words.insertions - whole.words.deletions == len(written) - len(spoken)


def test_a_turn_that_is_talked_over_may_be_cut_anywhere():
    reference = transcript((0, 10, "one two three four", None, "A"), (2, 5, "oh really", None, "B"))
    cut = transcript(
        (0, 6, "one two", None, "x"), (2, 5, "oh really", None, "y"), (6.2, 10, "three four", None, "x")
    )

    assert evaluate(reference, cut).words.total == 0


def test_a_quick_answer_between_two_turns_keeps_its_place():
    reference = transcript((0, 5, "one", None, "A"), (4.9, 5.4, "yes", None, "B"), (5.4, 9, "two", None, "A"))

    assert evaluate(reference, plain("one yes two")).words.total == 0


def test_empty_transcripts():
    nothing, speech = transcript(), transcript((0, 4, "two words", "en", "A"))

    missed, invented = evaluate(speech, nothing), evaluate(nothing, speech)

    assert (missed.words, missed.languages.rate, missed.diarisation.rate) == (Errors(2, 0, 2, 0), 1, 1)
    assert (invented.words, invented.characters) == (Errors(0, 0, 0, 2), Errors(0, 0, 0, 8))
    assert invented.words.rate is invented.word_interval is invented.languages is None
    assert evaluate(nothing, nothing).by_language == {}


def test_untimed_text_gets_no_scores_by_time():
    result = evaluate(transcript((0, 4, "ola", "gl", "A")), transcript((0, 0, "ola", "gl", "A")))

    assert (result.words.rate, result.languages, result.diarisation) == (0, None, None)


def test_language_confusion_by_time():
    reference = transcript((0, 10, "", "zh"), (10, 20, "", "pt-BR"))
    hypothesis = transcript((0, 12, "", "zh-Hant"), (12, 17, "", "PT"), (25, 30, "", "en"))

    exact, collared = (evaluate(reference, hypothesis, Options(collar_s=c)).languages for c in (0, 1))

    assert exact.seconds == {"zh": {"zh": 10}, "pt": {"zh": 2, "pt": 5, None: 3}}
    assert exact.rate == 5 / 20
    assert collared.rate == 3 / 16


def test_giving_every_language_at_once_does_not_pay():
    result = evaluate(transcript((0, 4, "", "ca")), transcript((0, 4, "", "ca"), (0, 4, "", "es")), EXACT)

    assert result.languages.seconds == {"ca": {"ca": 2, "es": 2}}


def test_diarisation_with_overlap():
    reference = transcript((0, 10, "", None, "A"), (8, 14, "", None, "B"))
    hypothesis = transcript((0, 11, "", None, "B"), (11, 17, "", None, "A"))

    result = evaluate(reference, hypothesis, EXACT).diarisation

    assert result == Diarisation(speech_s=16, overlap_s=4, miss_s=2, false_alarm_s=3, confusion_s=1)
    assert result.rate == 6 / 16


def test_recordings_are_pooled_by_their_size_and_names_matched_in_each():
    first = transcript((0, 3, "a b c", None, "A")), transcript((0, 3, "a b c", None, "x"))
    second = transcript((0, 1, "d", None, "A")), transcript((0, 1, "e", None, "y"))

    result = evaluate_all({"first": first, "second": second})

    assert (result.words.rate, result.diarisation.rate) == (1 / 4, 0)
    assert {name: errors.words.rate for name, errors in result.by_recording.items()} == {
        "first": 0,
        "second": 1,
    }


def with_errors(wrong, length=2500, options=None):
    said = " ".join("x" if index in wrong else f"w{index}" for index in range(length))
    return evaluate(plain(" ".join(f"w{index}" for index in range(length))), plain(said), options)


def test_the_interval_of_independent_errors_is_the_binomial_one():
    wrong = set(random.Random(0).sample(range(2500), 500))

    low, high = with_errors(wrong).word_interval

    assert (low + high) / 2 == pytest.approx(0.2, abs=0.003)
    assert (high - low) / 2 == pytest.approx(1.96 * (0.2 * 0.8 / 2500) ** 0.5, rel=0.25)
    assert (
        with_errors(wrong).word_interval
        == (low, high)
        != with_errors(wrong, options=Options(seed=1)).word_interval
    )


def test_a_burst_of_errors_widens_the_interval():
    low, high = with_errors(range(500)).word_interval  # 10 of 50 blocks are wholly wrong

    assert (high - low) / 2 == pytest.approx(1.96 * (0.2 * 0.8 / 50) ** 0.5, rel=0.15)


def test_pairing_finds_a_small_gain_that_the_intervals_hide():
    base, worse = with_errors(range(500)), with_errors({*range(500), *range(525, 2500, 100)})

    gain = compare(base, worse).words

    assert base.word_interval[1] > worse.words.rate
    assert gain.rate == pytest.approx(-20 / 2500)
    assert gain.interval[0] < gain.rate < gain.interval[1] < 0
    assert gain.p_value < 0.001
    assert compare(base, base).words.p_value == 1


def test_the_p_value_is_two_sided():
    three_blocks = with_errors({0, 100, 200})

    assert compare(three_blocks, with_errors(())).words.p_value == pytest.approx(2 / 2**3, abs=0.03)


def test_only_like_is_compared_with_like():
    result = with_errors((), 60)
    for other in (with_errors((), 70), replace(result, options=Options(ignore_accents=True))):
        with pytest.raises(OptionError, match="same references"):
            compare(result, other)


@pytest.mark.parametrize(
    "setting", [{"collar_s": -1}, {"collar_s": float("nan")}, {"resamples": 0}, {"seed": -1}]
)
def test_options_out_of_range(setting):
    with pytest.raises(OptionError):
        Options(**setting)


def test_limits(monkeypatch):
    crowd = transcript(*((0, 1, "", None, f"s{number}") for number in range(101)))
    monkeypatch.setattr(text, "MAX_WORDS", 2)

    with pytest.raises(DiglotError, match="at once"):
        evaluate(crowd, crowd)
    with pytest.raises(DiglotError, match="split it"):
        evaluate(plain("a"), plain("a b c"))


def test_ten_hours_with_half_the_words_wrong_take_seconds():
    rng = random.Random(0)
    spoken = ["".join(rng.choices("abcdefghij", k=5)) for _ in range(100_000)]
    written = ["z" + word[1:] if index % 2 else word for index, word in enumerate(spoken)]
    started = time.process_time()

    result = evaluate(plain(" ".join(spoken)), plain(" ".join(written[:-10_000])))

    assert time.process_time() - started < 20
    assert result.words.total == pytest.approx(45_000 + 10_000, abs=2)
    assert result.characters.total == pytest.approx(45_000 + 50_000, abs=10)
