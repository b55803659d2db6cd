"""One way of writing, whichever Whisper happened to choose: numbers as digits, Chinese in one script."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any

import regex
from text_to_num import find_numbers

from diglot.languages import base_language
from diglot.pipeline.placing import PlacedWord

_NUMBER_LANGUAGES = {"da", "de", "en", "es", "fr", "it", "nl", "pt"}
_SPELLED_BELOW = 10  # a lone small number stays a word, as in "one of them"
_AROUND = regex.compile(r"([\s\p{P}]*)(.*?)([\s\p{P}]*)", regex.DOTALL)
_HAN = regex.compile(r"\p{Han}")
_TRADITIONAL = {"HK": "s2hk", "MO": "s2hk", "TW": "s2tw", "Hant": "s2tw"}


def respell(words: Sequence[PlacedWord], tag: str) -> Sequence[PlacedWord]:
    language = base_language(tag)
    if language in ("zh", "yue"):
        return _in_one_script(words, tag)
    return _with_digits(words, language) if language in _NUMBER_LANGUAGES else words


def simplified(text: str) -> str:
    return str(_converter("t2s").convert(text)) if _HAN.search(text) else text


def _in_one_script(words: Sequence[PlacedWord], tag: str) -> list[PlacedWord]:
    subtags = tag.split("-")
    text = simplified("".join(word.text for word in words))  # whole: a character depends on its neighbours
    traditional = [name for subtag, name in _TRADITIONAL.items() if subtag in subtags]
    if traditional and "Hans" not in subtags:
        text = _converter(traditional[0]).convert(text)
    # These tables keep the number of characters.
    ends = list(accumulate(len(word.text) for word in words))
    return [
        replace(word, text=text[end - len(word.text) : end]) for word, end in zip(words, ends, strict=True)
    ]


@cache
def _converter(name: str) -> Any:
    import opencc

    return opencc.OpenCC(name)


class _Token:
    """A word as text2num wants it."""

    def __init__(self, word: PlacedWord) -> None:
        parts = _AROUND.fullmatch(word.text)
        assert parts
        self.before, self.core, self.after = parts.groups()

    def text(self) -> str:
        return self.core

    def nt_separated(self, previous: "_Token") -> bool:
        return bool(previous.after.strip() or self.before.strip())

    def not_a_number_part(self) -> bool:
        return False


def _with_digits(words: Sequence[PlacedWord], language: str) -> list[PlacedWord]:
    tokens, result = [_Token(word) for word in words], list(words)
    for number in reversed(find_numbers(tokens, language, _SPELLED_BELOW)):
        spelled = words[number.start : number.end]
        text = tokens[number.start].before + number.text + tokens[number.end - 1].after
        log_probs = tuple(value for word in spelled for value in word.log_probs)
        result[number.start : number.end] = [PlacedWord(text, spelled[0].start, spelled[-1].end, log_probs)]
    return result
