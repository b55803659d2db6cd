"""The passes over one recording, a passage at a time."""

from collections.abc import Callable

from diglot.audio.speech import Passage
from diglot.language.labelling import Labeller
from diglot.pipeline.engine import Engine
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.plans import OwnCuts
from diglot.pipeline.writing import Writers
from diglot.runtime import trim_heap
from diglot.transcript import Segment

_LABELLING_SHARE = 0.2  # of a passage's time, roughly


class Stages:
    """What the passes need of a model and its profile. It is loaded once, and recordings share it."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self.writers = Writers(models)


class Passes:
    """Holds what earlier passages taught. `live` ones are a phrase or two, and wanted at once."""

    def __init__(
        self, stages: Stages, labeller: Labeller, options: Options, engine: Engine, live: bool = False
    ) -> None:
        self._model, self._labeller = stages.models.whisper, labeller
        self._writer = stages.writers.start(options, engine, live)

    def transcribe(self, passage: Passage, plan: OwnCuts, progress: Callable[[float], None]) -> list[Segment]:
        """`progress` is told the share of the work that is done."""
        labels = plan.label(self._labeller)
        trim_heap()
        progress(_LABELLING_SHARE)
        spoken = self._writer.write(
            passage,
            labels,
            lambda label: self._model,
            lambda share: progress(_LABELLING_SHARE + (1 - _LABELLING_SHARE) * share),
        )
        trim_heap()
        return sorted(plan.segments(spoken), key=lambda segment: segment.start)
