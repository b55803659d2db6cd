"""Whisper's tokens as pieces of text."""

import codecs
import math
from collections.abc import Callable
from functools import cache, cached_property

from diglot.whisper.vocabulary import Vocabulary

_RANK_OFFSET = 200  # the first tokens are single bytes, in no order of frequency


class Pieces:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._spell: Callable[[int], bytes] = cache(vocabulary.spell)

    def text(self, pending: bytes, token: int) -> tuple[str, bytes]:
        """The characters that the token completes, and the bytes of an unfinished one. The end is a stop."""
        if token == self.vocabulary.end:
            return ".", b""
        data = pending + self._spell(token)
        text, used = codecs.utf_8_decode(data, "ignore", False)
        return text, data[used:]

    def rarity(self, text: str) -> float:
        """Roughly the nats that the text takes with no context."""
        return sum(map(token_rarity, self.vocabulary.encode(text)))

    @cached_property
    def tokens(self) -> dict[bytes, int]:
        return {self.vocabulary.spell(token): token for token in range(self.vocabulary.end)}


def token_rarity(token: int) -> float:
    """Tokens are numbered from the commonest, so Zipf's law gives their surprise but for a constant."""
    return math.log(token + _RANK_OFFSET)
