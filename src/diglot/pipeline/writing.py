"""Writing down labelled phrases, with the user's text models and keywords."""

from collections.abc import Callable, Sequence

from diglot.audio.speech import Passage
from diglot.language.labels import Labelled
from diglot.pipeline.engine import Engine
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.recognition import ModelFor, Spoken, recognise


class Writers:
    """What recordings share."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def start(self, options: Options, engine: Engine, live: bool = False) -> "Writer":
        return Writer(options, engine, live)


class Writer:
    """For one recording."""

    def __init__(self, options: Options, engine: Engine, live: bool) -> None:
        self._options, self._engine, self._live = options, engine, live

    def write(
        self,
        passage: Passage,
        labels: Sequence[Labelled],
        model_for: ModelFor,
        progress: Callable[[float], None],
    ) -> list[Spoken]:
        """The words of each phrase, in the order of `labels`."""
        beams, text = self._options.beams, self._options.text
        return recognise(self._engine, model_for, passage, labels, beams, progress, self._live, text)
