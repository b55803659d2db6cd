"""White space and scripts: making text safe for a line of a file, and joining words."""

import re
from collections.abc import Iterable

# Scripts with no space between words: Thai, Lao, Tibetan, Burmese, Khmer, kana, Han, and their marks.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f"
    "\U00020000-\U000323af"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LINE_END = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# Control characters, and the code points that XML forbids. No-break spaces are text, and stay.
_BLANKS = re.compile("[\0-\x20\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]+")


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))


def join_words(words: Iterable[str]) -> str:
    """With spaces between them, except where the script uses none."""
    parts: list[str] = []
    for word in filter(None, words):
        if parts and not (is_unspaced(parts[-1][-1]) and is_unspaced(word[0])):
            parts.append(" ")
        parts.append(word)
    return "".join(parts)


def clean_lines(text: str) -> list[str]:
    """The lines that hold anything, with single spaces and no control characters."""
    return [clean for line in _LINE_END.split(text) if (clean := _BLANKS.sub(" ", line).strip())]


def one_line(text: str) -> str:
    return join_words(clean_lines(text))


def is_visible(character: str) -> bool:
    return "!" <= character <= "~" or bool(one_line(character))
