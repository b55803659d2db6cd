"""The models that a server has loaded. A request can choose among these, and load no other."""

import logging
import re
import threading
from pathlib import Path
from weakref import WeakKeyDictionary

from diglot.defaults import DEFAULT_MODEL
from diglot.errors import ProfileError
from diglot.pipeline.drafts import SMALL_WIDTH
from diglot.pipeline.identifier import Identifier
from diglot.pipeline.live import LIVE_MODEL
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.transcriber import Transcriber
from diglot.profile.manifest import MANIFEST
from diglot.server.errors import ApiError
from diglot.server.settings import Settings
from diglot.whisper.checkpoint import hub_id

_OPENAI_NAME = re.compile(r"whisper-1|gpt-[\w.-]*transcribe[\w.-]*")
_log = logging.getLogger("diglot.server")


class Loaded:
    """The profile is read again once it has changed. Work under way keeps the one that it began with."""

    def __init__(self, settings: Settings) -> None:
        own = re.sub(r"[^\w.-]", "-", public_name(settings.model or DEFAULT_MODEL))
        self.profile = settings.profile or settings.data_dir / "profiles" / own
        self._lock, self._manifest = threading.Lock(), self._read_manifest()
        self._main = Transcriber(Models.for_adapting(self.profile, settings.model, settings.device))
        self._identifiers = WeakKeyDictionary[Transcriber, Identifier]()
        live = settings.live_model
        if live is None and self._main.whisper.dimensions.width > SMALL_WIDTH:
            live = LIVE_MODEL
        same = live is None or self._main.models.load(live).writer is self._main.whisper
        self._live = None if same or not live else Transcriber(self._main.models.with_model(live))
        for transcriber in self.all():
            writer = transcriber.whisper
            for model in (writer, writer.careful, *transcriber.labeller(Options()).models):
                model.expect_much()
                model.load()

    def main(self) -> Transcriber:
        with self._lock:
            if (manifest := self._read_manifest()) != self._manifest:
                self._manifest = manifest
                try:
                    self._main = Transcriber(
                        self._main.models.with_profile(self.profile if manifest else None)
                    )
                except ProfileError as error:
                    _log.warning("keeping the profile as it was: %s", error)
            return self._main

    def live(self) -> Transcriber:
        return self._live or self.main()

    def all(self) -> list[Transcriber]:
        return [self.main(), *([self._live] if self._live else [])]

    def named(self, name: str | None, live: bool = False) -> Transcriber:
        """OpenAI's names stand for the server's own model, so that a client need change only its address."""
        if not name or _OPENAI_NAME.fullmatch(name):
            return self.live() if live else self.main()
        served = {public_name(transcriber.name): transcriber for transcriber in self.all()}
        if name not in served:
            message = f"the model {name[:80]!r} is not served here; use {' or '.join(served)}"
            raise ApiError(404, "model_not_found", message, "model")
        return served[name]

    def identifier(self, name: str | None) -> Identifier:
        transcriber = self.named(name)
        with self._lock:
            if transcriber not in self._identifiers:
                self._identifiers[transcriber] = Identifier(transcriber.models)
            return self._identifiers[transcriber]

    def _read_manifest(self) -> bytes | None:
        try:
            return (self.profile / MANIFEST).read_bytes()
        except FileNotFoundError:
            return None


def public_name(model: str) -> str:
    """Clients are not told of the server's folders."""
    return model if hub_id(model) else Path(model).resolve().name
