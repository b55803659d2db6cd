from dataclasses import replace

import pytest

from diglot import Segment, Transcript, Word
from diglot.alignment import align_to, script_of

TEXT = "Onte mirei o meu mailbox enteiro."


def sentence(language, tags, **fields):
    pairs = enumerate(zip(TEXT.split(), tags, strict=True))
    words = tuple(Word(at + 1, at + 2, text, language=tag) for at, (text, tag) in pairs)
    return Transcript((Segment(1, 7, TEXT, language, 1.0, words=words, **fields),), duration=9.0)


HEARD = sentence("pt", ["pt", "pt", "pt", "pt", "en", "pt"])
UNMARKED = Transcript((replace(script_of(TEXT).segments[0], language="gl"),))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (script_of(TEXT), "pt pt pt pt en pt"),
        (UNMARKED, "gl gl gl gl en gl"),
        (sentence("gl", [None, "es", None, None, None, None]), "gl es gl gl gl gl"),
    ],
)
def test_words_keep_the_script_s_switches_or_else_take_those_that_were_heard(script, expected):
    (segment,) = align_to(script, HEARD).segments

    assert [word.language or segment.language for word in segment.words] == expected.split()


def test_the_script_stays_marked_as_decoded():
    assert align_to(sentence("ast", [None] * 6, decoded_as="es"), HEARD).segments[0].decoded_as == "es"
