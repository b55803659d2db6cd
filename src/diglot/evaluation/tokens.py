"""From a transcript to the words that are scored, in the order in which they are scored."""

import unicodedata
from collections.abc import Iterable

import regex

from diglot.transcript import Segment

# In scripts written without spaces, each letter with its marks counts as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{N}--\N{MODIFIER LETTER APOSTROPHE}]"
_WORD = regex.compile(rf"[{_LETTER}&&{_UNSPACED}]\p{{M}}*|(?:[{_LETTER}--{_UNSPACED}]\p{{M}}*)+", regex.V1)
# Soft hyphens, direction marks, joiners; and the dot that is left over when a Turkish İ is case-folded.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]|(?<=i)\u0307", regex.V1)
# Only the accents of Latin, Greek and Cyrillic. Other scripts' marks are their vowels.
_ACCENT = regex.compile(r"[\u0300-\u036f]")

MAX_PAUSE_S = 1.0
ROUNDING_S = 0.05


def words(text: str, ignore_accents: bool = False) -> list[str]:
    """Split a text into case-folded words without punctuation."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
    if ignore_accents:
        plain = _ACCENT.sub("", plain)
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def in_speaking_order(segments: Iterable[Segment]) -> list[Segment]:
    """Order by start, but let a speaker who is talked over finish first, wherever the turn was cut."""
    turns: list[list[Segment]] = []
    latest: dict[str | None, list[Segment]] = {}
    for segment in sorted(segments, key=lambda segment: segment.start):
        turn = latest.get(segment.speaker)
        if turn is None or not (turn is turns[-1] or _talked_over(turn, turns[-1], segment)):
            turn = latest[segment.speaker] = []
            turns.append(turn)
        turn.append(segment)
    return [segment for turn in turns for segment in turn]


def _talked_over(turn: list[Segment], other: list[Segment], segment: Segment) -> bool:
    """Whether `segment` follows `turn` after a pause far too short to hold the other speaker's words."""
    pause = segment.start - turn[-1].end
    return -ROUNDING_S <= pause < min(MAX_PAUSE_S, (other[-1].end - other[0].start) / 2)
