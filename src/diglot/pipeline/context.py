"""Company for a live sentence. Whisper errs less when its window opens with more of the same language.

A file's windows are full of it. Earlier text as a prompt does not help; earlier sound does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from diglot.audio.phrases import Phrase
from diglot.audio.speech import HOP_S, Passage
from diglot.language.labels import Labelled
from diglot.pipeline.recognition import ModelFor, Spoken
from diglot.pipeline.writing import Writer

_LEAST_HOPS = 45
_WINDOW_HOPS = 280  # a sentence and its company together; a long one does well alone
_REMEMBERED = 12  # phrases
_SURE = 0.9  # of a phrase's language


@dataclass(frozen=True, slots=True)
class _Earlier:
    sound: Passage
    label: Labelled

    @property
    def hops(self) -> int:
        return int(self.sound.speech.shape[1])


class WithContext:
    """A `Writer` that remembers the last phrases, and leaves their words out when it hears them again."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._earlier = writer, list[_Earlier]()

    def write(
        self,
        passage: Passage,
        labels: Sequence[Labelled],
        model_for: ModelFor,
        progress: Callable[[float], None],
    ) -> list[Spoken]:
        self._forget_from(passage.start, {label.phrase.lane for label in labels})
        company = self._company(labels)
        self._remember(passage, labels)
        if not company:
            return self._writer.write(passage, labels, model_for, progress)
        earlier, longest = company
        lead = replace(longest, phrase=Phrase(longest.phrase.lane, 0, earlier.hops))
        moved = [_moved(label, earlier.hops) for label in labels]
        own = dict(zip(moved, labels, strict=True))
        longer = replace(earlier.sound, start=passage.start - earlier.hops * HOP_S).then(passage)
        _, *spoken = self._writer.write(
            longer, [lead, *moved], lambda label: model_for(own.get(label, longest)), progress
        )
        return [_moved_back(item, earlier.hops) for item in spoken]

    def _company(self, labels: Sequence[Labelled]) -> tuple[_Earlier, Labelled] | None:
        """The latest phrase that suits the longest of these, and that one."""
        if not labels:
            return None
        longest = max(labels, key=lambda label: label.phrase.seconds)
        room = _WINDOW_HOPS - sum(label.phrase.last - label.phrase.first for label in labels)
        for earlier in reversed(self._earlier):
            alike = (earlier.label.language, earlier.label.phrase.lane) == (
                longest.language,
                longest.phrase.lane,
            )
            if alike and _LEAST_HOPS <= earlier.hops <= room:
                return earlier, longest
        return None

    def _remember(self, passage: Passage, labels: Sequence[Labelled]) -> None:
        sure = (label for label in labels if label.confidence >= _SURE)
        new = [_Earlier(passage.part(label.phrase.first, label.phrase.last), label) for label in sure]
        self._earlier = [*self._earlier, *new][-_REMEMBERED:]

    def _forget_from(self, start: float, lanes: set[int]) -> None:
        """What was only a look ahead, or was held back, is about to be heard again."""
        self._earlier = [
            replace(each, sound=each.sound.part(0, max(0, each.sound.hop_at(start))))
            if each.label.phrase.lane in lanes
            else each
            for each in self._earlier
        ]


def _moved(label: Labelled, hops: int) -> Labelled:
    phrase = label.phrase
    return replace(label, phrase=replace(phrase, first=phrase.first + hops, last=phrase.last + hops))


def _moved_back(item: Spoken, hops: int) -> Spoken:
    seconds = hops * HOP_S
    words = tuple(
        replace(word, start=max(0, word.start - seconds), end=max(0, word.end - seconds))
        for word in item.words
    )
    return replace(item, label=_moved(item.label, -hops), words=words)
