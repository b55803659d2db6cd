"""Whisper's tokens: text to ids and back, and the ids that steer the decoder."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers

from diglot.errors import ModelError
from diglot.whisper.checkpoint import read_json

_ENGLISH_ONLY_END = 50256
_BEST_TRAINED = 10  # languages, which come first among Whisper's tokens
_TAGS = {"jw": "jv", "tl": "fil", "iw": "he"}  # Whisper's codes that are not canonical BCP 47


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer, special = _load(folder)
        try:
            self.end = special["<|endoftext|>"]  # every id below it is text
            self.start = special["<|startoftranscript|>"]
            self._transcribe = special["<|transcribe|>"]
            self.no_timestamps = special["<|notimestamps|>"]
        except KeyError as error:
            raise ModelError(f"{folder}: the tokenizer lacks Whisper's token {error}") from None
        self.no_speech = self.no_timestamps - 1
        self._before = self.no_timestamps - 2
        self.multilingual = self.end != _ENGLISH_ONLY_END
        codes = {
            match[1]: id_
            for token, id_ in special.items()
            if (match := re.fullmatch(r"<\|([a-z]{2,3})\|>", token))
        }
        self.languages = {
            _TAGS.get(code, code): id_
            for code, id_ in sorted(codes.items(), key=lambda item: item[1])
            if self.multilingual or code == "en"
        }

    def knows_well(self, language: str) -> bool:
        return language in list(self.languages)[:_BEST_TRAINED]

    def prompt(self, language: str, before: Sequence[int] = ()) -> list[int]:
        """The tokens that ask for a transcript in `language`, to follow the text tokens `before`."""
        task = [self.languages[language], self._transcribe] if self.multilingual else []
        return [*([self._before, *before] if before else []), self.start, *task, self.no_timestamps]

    def encode(self, text: str) -> list[int]:
        """Ids of text tokens only, even where the text spells a special token."""
        pieces = self._tokenizer.pre_tokenizer.pre_tokenize_str(text)
        return [token.id for piece, _ in pieces for token in self._tokenizer.model.tokenize(piece)]

    def spell(self, token: int) -> bytes:
        """A text token's UTF-8, which may be part of a character."""
        byte_of = _byte_of_symbol()
        return bytes(byte_of[symbol] for symbol in self._tokenizer.id_to_token(token) or "")

    def decode(self, tokens: Iterable[int]) -> str:
        return b"".join(map(self.spell, tokens)).decode(errors="ignore")


def _load(folder: Path) -> tuple[Tokenizer, dict[str, int]]:
    try:
        if (folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            return tokenizer, {
                token.content: id_ for id_, token in tokenizer.get_added_tokens_decoder().items()
            }
        tokenizer = Tokenizer(models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
    except Exception as error:  # tokenizers raises nothing narrower
        raise ModelError(
            f"{folder}: no readable tokenizer.json, or vocab.json with merges.txt ({error})"
        ) from None
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    special = {"<|endoftext|>": tokenizer.token_to_id("<|endoftext|>")}
    return tokenizer, special | read_json(folder / "added_tokens.json")


@cache
def _byte_of_symbol() -> dict[str, int]:
    """Byte-level BPE writes printable bytes as themselves, and the rest from U+0100 up."""
    symbols = sorted(pre_tokenizers.ByteLevel.alphabet())
    printable = {symbol: ord(symbol) for symbol in symbols if ord(symbol) < 256}
    others = sorted(set(range(256)) - set(printable.values()))
    return printable | dict(zip(symbols[len(printable) :], others, strict=True))
