"""The one spelling in which the user's text and Whisper's tokens are compared.

Each character is folded by itself, so a text folds the same however it was cut into tokens.
"""

import re
import unicodedata

import regex

STOP = "."  # stands for any end of a sentence
NUMBER = "0"  # stands for any number: a model that could tell them apart would put its own in

_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")
_DIGITS = re.compile(f"{NUMBER}{{2,}}")
_HESITATION = re.compile(r" (?:[eäu]+h+m*|e{2,}m+|[eu]m{2,}|h+m+|m{3,}|erm|э{2,}|эм+|呃|嗯)(?= )")
# These are words in some languages, so they stay in a text, and only a recording may treat them as noise.
_MAYBE_HESITATIONS = frozenset(("um", "er", "em", "mm", "ah", "ee", "э"))


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = "".join(map(_folded, unicodedata.normalize("NFKC", chr(code))))
        return self[code]


_FOLDS = _Folds({ord("İ"): "i", ord("ς"): "σ", ord("ʼ"): " ", ord("´"): " ", ord("·"): "·"})


def fold(text: str) -> str:
    """Lower-case words, with spaces for punctuation and a STOP between spaces where a sentence ends.

    Apostrophes and hyphens part words, so that `l'home` and `home` share one. In scripts without spaces
    each character is a word.
    """
    return one_number(text.translate(_FOLDS))


def one_number(folded: str) -> str:
    return _DIGITS.sub(NUMBER, folded) if NUMBER in folded else folded


def sentences(text: str) -> list[str]:
    """The folded sentences of a text, without hesitations, each with single spaces between its words."""
    folded = _HESITATION.sub("", fold(unicodedata.normalize("NFC", f" {text} ")))
    return [" ".join(words) for part in folded.split(STOP) if (words := part.split())]


def may_be_hesitation(word: str) -> bool:
    return word in _MAYBE_HESITATIONS or _HESITATION.match(f" {word} ") is not None


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def _folded(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return NUMBER
    if category[0] in "LMN" or character == "·":
        return f" {character} " if is_unspaced(character) else character.lower()
    if category == "Cf" and character != "\u200b":
        return ""
    return f" {STOP} " if _TERMINAL.match(character) else " "
