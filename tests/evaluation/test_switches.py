import pytest

from diglot.evaluation import Options, evaluate
from diglot.transcript import Segment, Transcript, Word


def sentence(text, languages):
    """A second a word."""
    words = [
        Word(at, at + 1, *pair)
        for at, pair in enumerate(zip(text.split(), [None] * 4, languages, strict=True))
    ]
    return Transcript((Segment(0, len(words), text, "gl", words=tuple(words)),))


SWITCHED = sentence("mirei o mail box", [None, "gl", "en", "en"])
PLAIN = sentence("mirei o meu box", [None] * 4)


def test_word_errors_are_grouped_by_the_words_languages():
    groups = evaluate(SWITCHED, PLAIN).by_language

    assert {tag: (each.words.reference, each.words.total) for tag, each in groups.items()} == {
        "gl": (2, 0),
        "en": (2, 1),
    }


@pytest.mark.parametrize(
    ("hypothesis", "rate"), [(SWITCHED, 0), (PLAIN, 0.5), (sentence("a b c d", ["es"] * 4), 0.5)]
)
def test_words_are_credited_with_a_switch_that_the_reference_cuts(hypothesis, rate):
    reference = Transcript((Segment(0, 2, "mirei o", "gl"), Segment(2, 4, "mail box", "en")))

    assert evaluate(reference, hypothesis, Options(collar_s=0)).languages.rate == rate
