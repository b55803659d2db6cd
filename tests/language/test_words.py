import pytest

from diglot.audio.phrases import Phrase
from diglot.language.labels import Labelled, Rival
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.segments import segments_of


def segments(*phrases, languages=("en", "es"), pause=0.0):
    """Each phrase is (what it sounded like, its text). A word lasts 0.4 s."""
    spoken, time = [], 0.0
    for language, text in phrases:
        words = []
        for word in text.split():
            words.append(PlacedWord(" " + word, time, time + 0.4, (0.0,)))
            time += 0.4
        rivals = [Rival(other, 0.1, other) for other in languages if other != language]
        spoken.append(
            Spoken(
                Labelled(Phrase(0, 0, 99, 1.0 if pause else 0.1), language, 0.9, language, *rivals),
                tuple(words),
            )
        )
        time += pause
    return segments_of(spoken, 0.0)


def turns(found):
    return [(segment.language, segment.text) for segment in found]


def test_spelling_moves_a_switch_that_the_sound_placed_too_late():
    found = segments(("en", "we could walk there pero tenemos"), ("es", "mucha lluvia en el norte"))

    assert turns(found) == [("en", "we could walk there"), ("es", "pero tenemos mucha lluvia en el norte")]


def test_spelling_finds_a_switch_that_the_sound_missed():
    found = segments(("en", "she told everyone yesterday porque los niños tienen mucho trabajo"))

    assert turns(found) == [
        ("en", "she told everyone yesterday"),
        ("es", "porque los niños tienen mucho trabajo"),
    ]


@pytest.mark.parametrize(
    "text", ["we met Santiago Rodríguez there last week", "they had a quesadilla with their lunch"]
)
def test_a_name_or_a_loanword_starts_no_turn(text):
    assert turns(segments(("en", text))) == [("en", text)]


def test_a_word_that_sounded_foreign_keeps_its_language_inside_the_turn():
    phrases = ("en", "they would always call him"), ("es", "pequeño"), ("en", "when they were young")

    (segment,) = segments(*phrases)

    assert segment.language == "en"
    assert [word.text for word in segment.words if word.language == "es"] == ["pequeño"]
    assert [segment.language for segment in segments(*phrases, pause=0.6)] == ["en", "es", "en"]


def test_another_script_marks_a_word():
    (segment,) = segments(("ru", "мы купили новый laptop вчера вечером"), languages=("ru", "en"))

    assert [word.language for word in segment.words] == ["ru", "ru", "ru", "en", "ru", "ru"]


def test_a_language_that_was_given_is_not_questioned():
    found = segments(("en", "porque los niños tienen mucho trabajo"), languages=["en"])

    assert {word.language for word in found[0].words} == {"en"}
