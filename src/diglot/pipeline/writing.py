"""Writing down labelled phrases, with the user's text models and keywords."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from diglot.audio.phrases import Phrase
from diglot.audio.speech import Passage
from diglot.errors import OptionError
from diglot.language.labels import Labelled
from diglot.pipeline.engine import Engine
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.recognition import ModelFor, ScorerFor, Spoken, Steering, beams_for, recognise
from diglot.pipeline.retelling import retold
from diglot.pipeline.turns import Blocks, Written, written_turns
from diglot.text import library
from diglot.text.guide import Choice, Guide
from diglot.text.pieces import Pieces
from diglot.text.scorers import Scorers
from diglot.text.turns import Tag
from diglot.whisper.search import Scorer

_KEYWORD_BEAMS = 6  # half of them follow names that Whisper doubts
_FIRST_SHARE = 0.9  # of the work, where text may call for more


class Writers:
    """What recordings share. `text` stands in for the profile's."""

    def __init__(self, models: Models, text: library.Library | None = None) -> None:
        folder = models.part(library.PART, library.VERSION)
        self._text = text or (library.load(folder) if folder else None)
        self._model = models.whisper
        self._pieces = Pieces(self._model.vocabulary)

    def start(self, options: Options, engine: Engine, live: bool = False) -> "Writer":
        text = options.text
        if not self._text and (text.mixture != "parallel" or text.weight):
            raise OptionError("a mixture or its weight needs a profile with text; see `diglot adapt text`")
        if text.mixture == "oracle" and not (text.blocks or options.turns):
            raise OptionError("the oracle mixture needs the true topics and styles; give --blocks or --turns")
        scorers = Scorers(self._model, self._pieces, text, self._text.weights if self._text else {})
        return Writer(options, engine, live, scorers, Guide(self._text, text) if self._text else None)


class Writer:
    """For one recording."""

    def __init__(
        self, options: Options, engine: Engine, live: bool, scorers: Scorers, guide: Guide | None
    ) -> None:
        self._options, self._engine, self._live = options, engine, live
        self._scorers, self._guide = scorers, guide

    def write(
        self,
        passage: Passage,
        labels: Sequence[Labelled],
        model_for: ModelFor,
        progress: Callable[[float], None],
    ) -> list[Spoken]:
        """The words of each phrase, in the order of `labels`. The text may change a label's language."""
        if not labels:
            return []
        text, given = self._options.text, self._options.beams
        beams = given or beams_for(model_for(labels[0]), labels)
        steered = given or (_KEYWORD_BEAMS if text.keywords else beams + 1)

        def read(some: Sequence[Labelled], scorer_for: ScorerFor, share: float = 0.0) -> list[Spoken]:
            steering = Steering(scorer_for, steered, text.prompt, text.temperature)
            report = (lambda done: progress(share * done)) if share else (lambda done: None)
            return recognise(self._engine, model_for, passage, some, beams, report, self._live, steering)

        if not self._guide:
            blocks, keywords = Blocks(passage, text.blocks), self._scorers.scorer(None)
            return [
                _tagged(item, blocks.tag(item.label.phrase)) for item in read(labels, lambda _: keywords, 1.0)
            ]
        draft = _Draft(passage, Blocks(passage, text.blocks or self._options.turns), self._guide)
        choices = draft.choices(labels)
        draft.put(read(labels, self._scorer_for(choices), _FIRST_SHARE))
        weighed = draft.weighed_labels()
        wiser = draft.choices(weighed)
        stale = [
            new
            for old, new in zip(labels, weighed, strict=True)
            if old.language != new.language or not choices[old.phrase].is_like(wiser[old.phrase])
        ]
        draft.relabel(weighed)
        draft.put([item for item in read(stale, self._scorer_for(wiser)) if item.words])
        if text.stories and not self._live:
            draft.put(retold(draft.written, self._guide, self._scorers, read))
        progress(1.0)
        return draft.tagged()

    def _scorer_for(self, choices: Mapping[Phrase, Choice]) -> ScorerFor:
        @cache  # phrases share a window only if they share the very scorer
        def made(language: str, decoded_as: str, choice: Choice) -> Scorer | None:
            fusion = self._scorers.fusion(language, decoded_as, choice) if choice.mixtures else None
            return self._scorers.scorer(fusion)

        return lambda label: made(label.language, label.decoded_as, choices[label.phrase])


class _Draft:
    """A passage's text so far, which the guide is kept told of."""

    def __init__(self, passage: Passage, blocks: Blocks, guide: Guide) -> None:
        self._passage, self._blocks, self._guide = passage, blocks, guide
        self._spoken: dict[Phrase, Spoken] = {}
        self.written: list[Written] = []

    def put(self, spoken: Sequence[Spoken]) -> None:
        if spoken:
            self._spoken |= {item.label.phrase: item for item in spoken}
            self.written = written_turns(self._passage, list(self._spoken.values()), self._blocks)
            self._guide.hear([each.turn for each in self.written])

    def relabel(self, labels: Sequence[Labelled]) -> None:
        """Take the new confidences. A new language comes only with its words."""
        for label in labels:
            if (item := self._spoken[label.phrase]).label.language == label.language:
                self._spoken[label.phrase] = replace(item, label=label)

    def choices(self, labels: Sequence[Labelled]) -> dict[Phrase, Choice]:
        found, choose = self._tags(), cache(self._guide.choose)
        return {
            label.phrase: choose(
                label.language, self._blocks.tag(label.phrase), found.get(label.phrase, Tag())
            )
            for label in labels
        }

    def weighed_labels(self) -> list[Labelled]:
        lead = cache(self._guide.lead)
        found = {
            label.phrase: label.weighed(lead(each.turn, label.rival.language)) if label.rival else label
            for each in self.written
            for label in (item.label for item in each.items)
        }
        return [found[phrase] for phrase in self._spoken]

    def tagged(self) -> list[Spoken]:
        tags = self._tags()
        return [_tagged(item, tags[phrase]) for phrase, item in self._spoken.items()]

    def _tags(self) -> dict[Phrase, Tag]:
        tags = self._guide.tags([each.turn for each in self.written])
        return {
            item.label.phrase: tag
            for each, tag in zip(self.written, tags, strict=True)
            for item in each.items
        }


def _tagged(item: Spoken, tag: Tag) -> Spoken:
    return replace(item, topic=tag.topic, style=tag.style)
