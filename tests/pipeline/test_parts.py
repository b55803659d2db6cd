import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from speech import WEATHER, say, silence

from diglot import OptionError, Options
from diglot.audio import Block, open_audio
from diglot.audio.phrases import Phrase
from diglot.audio.speech import passages
from diglot.language.labels import Labelled
from diglot.pipeline.options import candidates
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.segments import segments_of, sentences
from diglot.pipeline.windows import gather


def rated(*texts, pause=0.0):
    return [(PlacedWord(text, index, index + 1 - pause, (0.0,)), 1.0) for index, text in enumerate(texts)]


def segment(words, tag, origin):
    spoken = Spoken(Labelled(Phrase(0, 0, 200), tag, 1.0, tag), tuple(word for word, _ in words))
    return segments_of([spoken], origin, whole=True)[0]


def spaced(text):
    return rated(*(" " + word for word in text.split()))


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(5, 160), st.floats(0, 1)), min_size=1, max_size=60))
def test_windows_hold_every_clip_once_in_order_within_30_seconds(shapes):
    clips, at = [], 0
    for pause, length, chance in shapes:
        clips.append(Phrase(0, at + pause, at + pause + length, chance))
        at = clips[-1].last

    windows = gather("gl", clips, 29.4)

    assert [clip for window in windows for clip in window.clips] == clips
    assert all(window.seconds <= 30 for window in windows)


def test_passages_end_in_pauses_and_lose_no_sample():
    sentence = np.concatenate([say(WEATHER), silence(1.2)])
    with open_audio(np.tile(sentence, 20)) as recording:
        found = list(passages(recording.blocks(), length_s=35))

    assert len(found) >= 3
    np.testing.assert_array_equal(np.concatenate([one.samples[0] for one in found]), np.tile(sentence, 20))
    assert all(round(one.start * 16_000) % len(sentence) > len(say(WEATHER)) for one in found[1:])


def test_a_gap_in_time_is_kept_but_a_long_one_is_not_filled():
    second = np.ones((1, 16_000), np.float32)

    found = passages([Block(0, second), Block(10, second), Block(9000, second)])

    assert [(one.start, one.end) for one in found] == [(0, 11), (9000, 9001)]


@pytest.mark.parametrize(
    ("tag", "spoken", "written"),
    [
        ("en", "It costs three hundred and twenty five euros.", "It costs 325 euros."),
        ("en", "One of them (twenty, thirty) left.", "One of them (20, 30) left."),
        ("es", "Son dos mil veinticuatro personas.", "Son 2024 personas."),
        ("gl", "Son vinte persoas.", "Son vinte persoas."),
    ],
)
def test_numbers_come_out_as_digits(tag, spoken, written):
    found = segment(spaced(spoken), tag, 0)

    assert found.text == " ".join(word.text for word in found.words) == written
    assert (found.start, found.end) == (0, len(spoken.split()))


@pytest.mark.parametrize(
    ("tag", "written"), [("zh", "头发和发展。"), ("zh-Hant", "頭髮和發展。"), ("zh-TW", "頭髮和發展。")]
)
def test_chinese_comes_out_in_one_script(tag, written):
    found = segment(rated("頭", "发", "和", "發", "展。"), tag, 0)
    assert found.text == "".join(word.text for word in found.words) == written


def test_sentences_end_at_full_stops_but_not_at_abbreviations():
    found = sentences(spaced("Ask Dr. Ferro. Is it so? Yes."))

    assert [segment(part, "en", 0).text for part in found] == ["Ask Dr. Ferro.", "Is it so?", "Yes."]


def test_speech_without_full_stops_is_still_divided():
    assert all(len(part) <= 20 for part in sentences(spaced("and " * 100)))


def test_languages_are_codes_or_names_in_any_case():
    assert Options("GL, castilian,zh_hant,Galician").languages == ("gl", "es", "zh-Hant")
    assert candidates(Options("nb,tl,jw").languages, ["no", "fil", "jv"]) == {
        "no": "nb",
        "fil": "fil",
        "jv": "jv",
    }


@pytest.mark.parametrize(
    ("languages", "message"),
    [
        ("galican", r"did you mean Galician \(gl\)"),
        ("eo", "cannot use Esperanto.*enrol it"),
        ("zh,zh-Hant", "one language"),
    ],
)
def test_unusable_languages_are_explained(languages, message):
    with pytest.raises(OptionError, match=message):
        candidates(Options(languages).languages, ["gl", "zh"])
