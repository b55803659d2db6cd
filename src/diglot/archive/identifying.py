"""Language identification as a job's task."""

import io
import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from diglot.archive.places import Place
from diglot.archive.tasks import TURN_COLUMNS, Call, FinalPass, Findings, Result, Runner
from diglot.audio import AudioOptions
from diglot.errors import OptionError
from diglot.formats.table import row_of
from diglot.language.identification import Identification, Observation
from diglot.pipeline.identifier import Identifier, IdentifyOptions
from diglot.pipeline.models import Models
from diglot.transcript import Segment
from diglot.whisper.checkpoint import Checkpoint

_EXTENSIONS = {"json": ".json", "table": ".tsv"}
_ANYWHERE = "\0"  # stands for the path, which a rerun may spell otherwise
_AT_ONCE = 2  # recordings, as many as a model runs after `expect_much`


@dataclass(frozen=True, slots=True)
class Identify:
    """A result is one line, of JSON or of a `table`. What online adaptation learns goes to `save_to`."""

    options: IdentifyOptions = field(default_factory=IdentifyOptions)
    format: str = "json"
    save_to: str | None = None

    def __post_init__(self) -> None:
        if self.format not in _EXTENSIONS:
            raise OptionError(f"unknown format {self.format!r}; choose from {', '.join(_EXTENSIONS)}")
        if self.save_to is not None and not self.options.online:
            raise OptionError("only online identification learns anything to save")

    @property
    def extension(self) -> str:
        return _EXTENSIONS[self.format]

    @property
    def audio(self) -> AudioOptions:
        return self.options.audio

    @property
    def final_pass(self) -> FinalPass | None:
        return self._learn_and_judge if self.options.online else None

    def checkpoint(self, models: Models) -> Checkpoint:
        return models.listeners().model_for(self.options.languages).checkpoint

    @contextmanager
    def start(self, models: Models) -> Iterator[Runner]:
        identifier = Identifier(models)
        stream, model = (
            identifier.stream(self.options),
            identifier.listeners.model_for(self.options.languages),
        )
        seats, judging = threading.Semaphore(_AT_ONCE), threading.Lock()

        def run(call: Call) -> Result:
            if call.together:
                model.expect_much()
            with seats:
                call.progress(0, None)
                seen = stream.observe(call.source, call.progress)
            if self.options.online:
                return Result(_encoded(seen), Findings())
            with judging:
                return self._result(_located(stream.decide(seen), call.location))

        yield run

    def may_replace(self, old: Place) -> bool:
        """Not a transcript of the same name, which took far longer to make."""
        return not old.stamp() or old.read().count(b"\n") <= 1

    def turns_in(self, result: Path) -> list[list[str]] | None:
        return None  # they hold no speech, so every receipt has them

    def _learn_and_judge(self, models: Models, heard: Iterable[tuple[str, bytes]]) -> Iterator[Result]:
        """The workers' statistics are merged in the recordings' order, so who heard what changes nothing."""
        stream = Identifier(models).stream(self.options)
        for location, packed in heard:
            seen = msgspec.msgpack.decode(packed, type=Observation, dec_hook=_unpacked)
            stream.decide(replace(seen, blank=_located(seen.blank, location)))
        yield from map(self._result, stream.final())
        if self.save_to is not None:
            stream.save(self.save_to)

    def _result(self, found: Identification) -> Result:
        line = json.dumps(found.as_data()) if self.format == "json" else _cells(found, self.options.target)
        shares = found.shares or ({found.language: 1.0} if found.language else {})
        seconds = {language: float(share * found.speech) for language, share in shares.items()}
        turns = [
            row_of(Segment(turn.start, turn.end, "", turn.language, turn.confidence), TURN_COLUMNS)
            for turn in found.timeline
        ]
        findings = Findings(float(found.duration), seconds, found.warnings, turns)
        return Result(f"{line}\n".encode(errors="backslashreplace"), findings)


def _located(found: Identification, location: str) -> Identification:
    if found.path is None:
        return found
    warnings = tuple(warning.replace(found.path, location) for warning in found.warnings)
    return replace(found, path=location, warnings=warnings)


def _cells(found: Identification, target: str | None) -> str:
    """Between tabs, the path first."""
    verdict = "accepted" if found.accepted else "not accepted" if found.speech else "no speech"
    cells = [found.path or "-", found.language or "-", f"{found.confidence:.3f}", verdict]
    if target:
        cells.append(target if found.detected else f"not {target}")
    if len(found.shares) > 1:
        cells.append(", ".join(f"{language} {share:.0%}" for language, share in found.shares.items()))
    return "\t".join(cells)


def _encoded(seen: Observation) -> bytes:
    """Not pickled, since it is read back from a folder that others may write to."""
    return msgspec.msgpack.encode(replace(seen, blank=_located(seen.blank, _ANYWHERE)), enc_hook=_packed)


def _packed(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return file.getvalue()


def _unpacked(kind: type, content: bytes) -> Any:
    return np.load(io.BytesIO(content))
