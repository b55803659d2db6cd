"""The passes over one recording, a passage at a time."""

from collections.abc import Callable, Sequence
from functools import partial

from diglot.audio.speech import Passage
from diglot.language.labelling import Labeller
from diglot.language.labels import Labelled
from diglot.pipeline.context import WithContext
from diglot.pipeline.engine import Engine
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.plans import OwnCuts
from diglot.pipeline.recognition import ModelFor, Spoken
from diglot.pipeline.second_pass import second_pass
from diglot.pipeline.speaking import Speaking, Voices
from diglot.pipeline.writing import Writers
from diglot.runtime import trim_heap
from diglot.transcript import Segment

_LABELLING_SHARE = 0.2  # of a passage's time, roughly
_FIRST_PASS_SHARE = 0.4  # where there is a second


class Stages:
    """What the passes need of a model and its profile. It is loaded once, and recordings share it."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self.writers = Writers(models)
        self.voices = Voices(models)


class Passes:
    """Holds what earlier passages taught. `live` ones are a phrase or two, and wanted at once."""

    def __init__(
        self, stages: Stages, labeller: Labeller, options: Options, engine: Engine, live: bool = False
    ) -> None:
        self._labeller, self._speaking = labeller, Speaking(stages.voices, options)
        writer = stages.writers.start(options, engine, live)
        self._writer = WithContext(writer) if live else writer
        self._learner = None if live else options.speakers.second_pass

    def transcribe(
        self, passage: Passage, plan: OwnCuts, progress: Callable[[float], None], whole: bool = False
    ) -> list[Segment]:
        """`progress` is told the share of the work that is done. `whole`: this is the only passage."""
        labels = self._speaking.guess(passage, plan, plan.label(self._labeller), whole)
        trim_heap()
        progress(_LABELLING_SHARE)
        written = _FIRST_PASS_SHARE if self._learner else 1.0
        spoken = self._write(passage, progress, (_LABELLING_SHARE, written), labels, self._speaking.model_for)
        if self._learner:
            write = partial(self._write, passage, progress, (1 - _LABELLING_SHARE, 1.0))
            spoken = second_pass(passage, spoken, self._speaking.model_for, self._learner, write)
        trim_heap()
        return sorted(plan.segments(self._speaking.settle(spoken)), key=lambda segment: segment.start)

    def _write(
        self,
        passage: Passage,
        progress: Callable[[float], None],
        shares: tuple[float, float],
        labels: Sequence[Labelled],
        model_for: ModelFor,
    ) -> list[Spoken]:
        first, last = shares
        return self._writer.write(
            passage, labels, model_for, lambda share: progress(first + (last - first) * share)
        )
