"""Words and their times, from the decoder's attention to the encoder's frames."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from diglot.whisper.model import Floats
from diglot.whisper.search import Hypothesis
from diglot.whisper.vocabulary import Vocabulary

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")


@dataclass(frozen=True, slots=True)
class TimedWord:
    """Times are seconds into the window."""

    text: str  # with the space before it, if it has one
    start: float
    end: float
    heard: tuple[float, ...]  # where the attention of each of its tokens was
    log_probs: tuple[float, ...]


def timed_words(
    hypothesis: Hypothesis, vocabulary: Vocabulary, seconds: float, frame_s: float
) -> list[TimedWord]:
    """The hypothesis's words, within the first `seconds` of a window whose frames last `frame_s`."""
    spellings = [vocabulary.spell(token) for token in hypothesis.tokens]
    spoken = np.array([_is_spoken(spelling) for spelling in spellings], bool)
    if not spoken.any():
        return []
    attention = hypothesis.attention[:-1, : round(seconds / frame_s)][spoken]
    edges = token_edges(attention)
    heard = np.array(
        [
            first + row[first : max(last, first + 1)].argmax()
            for row, first, last in zip(attention, edges, edges[1:], strict=False)
        ]
    )
    before = np.concatenate([[0], np.cumsum(spoken)])
    words = []
    for text, first, last in _words(spellings):
        start, end = before[first], before[last]
        words.append(
            TimedWord(
                text,
                float(edges[start] * frame_s),
                float(edges[end] * frame_s),
                tuple(((heard[start:end] + 0.5) * frame_s).tolist()),
                tuple(hypothesis.log_probs[first:last].tolist()),
            )
        )
    return words


def token_edges(attention: Floats) -> NDArray[np.intp]:
    """Divide the frames among the tokens, in order, so that each gets most of its attention.

    Returns tokens + 1 frame numbers. This is dynamic time warping, a token at a time.
    """
    count, frames = attention.shape
    gain = attention / (np.linalg.norm(attention, axis=1, keepdims=True) + 1e-9)
    totals = np.pad(np.cumsum(np.sqrt(gain), axis=1), ((0, 0), (1, 0)))
    best = np.full(frames + 1, -np.inf)  # by the frame at which the tokens so far end
    best[0] = 0
    starts = np.zeros((count, frames + 1), np.intp)
    for token, total in enumerate(totals):
        opening = best - total
        running = np.maximum.accumulate(opening)
        # Each token takes a frame at least, unless there are more tokens than frames.
        shift = int(count <= frames)
        starts[token, shift:] = np.maximum.accumulate(np.where(opening == running, np.arange(frames + 1), 0))[
            : frames + 1 - shift
        ]
        best = total + np.concatenate([[-np.inf] * shift, running[: frames + 1 - shift]])
    edges = [frames]
    for token in reversed(range(count)):
        edges.append(int(starts[token, edges[-1]]))
    return np.minimum(edges[::-1], [frames - 1] * count + [frames])


def _is_spoken(spelling: bytes) -> bool:
    text = spelling.decode(errors="replace")
    return any(unicodedata.category(character)[0] not in "PZ" for character in text)


def _characters(spellings: Sequence[bytes]) -> Iterator[tuple[str, int, int]]:
    """Runs of tokens [first, last) that make whole characters, with their text."""
    pending, first = b"", 0
    for index, spelling in enumerate(spellings, 1):
        pending += spelling
        if index == len(spellings) or not 0x80 <= spellings[index][0] < 0xC0:
            if text := pending.decode(errors="ignore"):
                yield text, first, index
                first = index
            pending = b""


def _words(spellings: Sequence[bytes]) -> list[tuple[str, int, int]]:
    words: list[tuple[str, int, int]] = []
    for text, first, last in _characters(spellings):
        if words and not _starts_a_word(words[-1][0], text):
            earlier, first, _ = words.pop()
            text = earlier + text
        words.append((text, first, last))
    if len(words) > 1 and not _is_spoken(words[-1][0].encode()):
        (earlier, first, _), (text, _, last) = words[-2:]
        words[-2:] = [(earlier + text, first, last)]
    return words


def _starts_a_word(word: str, text: str) -> bool:
    """Whether `text` is the next word after `word`. Punctuation joins the word that it belongs to."""
    if not _is_spoken(word.encode()):
        return False
    if not _is_spoken(text.encode()):
        mark = text.strip()[:1]
        if not mark or unicodedata.category(mark) in ("Ps", "Pi") or mark in "¿¡":
            return True
        return text[0].isspace() and mark in "\"'-–—"
    if text[0].isspace():
        return True
    is_mark = unicodedata.category(text[0])[0] == "M"
    return not is_mark and bool(_UNSPACED.match(text) or _UNSPACED.search(word))
