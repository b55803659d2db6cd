"""A checkpoint, the smaller ones that help it, and the profile that was fitted to it."""

import copy
import os
import threading
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from diglot.defaults import DEFAULT_MODEL
from diglot.language import features, storage
from diglot.language.listeners import Listeners
from diglot.profile import Profile, Update, open_profile, updating
from diglot.profile.manifest import MANIFEST
from diglot.runtime import CPU, Device
from diglot.whisper.checkpoint import find_checkpoint, hub_id
from diglot.whisper.identity import weights_identity
from diglot.whisper.model import Precision, Whisper

Name = str | os.PathLike[str]

MUCH_S = 90.0  # of audio: from here on, two batches at once pay


class Models:
    """`model` defaults to the profile's. Each checkpoint is loaded once, when it is first asked for."""

    def __init__(
        self,
        model: Name | None = None,
        profile: Name | None = None,
        precision: Precision | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.profile: Profile | None = None if profile is None else open_profile(profile)
        usual = self.profile.model if self.profile else DEFAULT_MODEL
        self.name = usual if model is None else os.fspath(model)
        self._device, self._threads = Device.named(device), threads
        self.device = str(self._device)
        self.precision: Precision = precision or ("int8" if self._device == CPU else "float16")
        self._loaded: dict[str, Whisper] = {}
        self._lock = threading.Lock()
        self._check()

    @classmethod
    def for_adapting(cls, profile: Name, model: Name | None = None, device: str = "cpu") -> Self:
        """With the profile if there is one yet."""
        return cls(model, profile if Path(profile, MANIFEST).exists() else None, device=device)

    def with_profile(self, profile: Name | None) -> Self:
        """The same loaded checkpoints with another profile, or with this one as it is now."""
        other = copy.copy(self)
        other.profile = None if profile is None else open_profile(profile)
        other._check()
        return other

    def with_model(self, model: Name) -> Self:
        """Another checkpoint, with no profile, that shares those loaded so far."""
        other = copy.copy(self)
        other.name, other.profile = os.fspath(model), None
        return other

    @property
    def whisper(self) -> Whisper:
        """As it writes speech down."""
        return self.load(self.name).writer

    def load(self, name: str) -> Whisper:
        key = hub_id(name) or name
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = Whisper(name, self.precision, self._threads, self._device)
            return self._loaded[key]

    def listeners(self) -> Listeners:
        """The language models. This reads the profile, so keep the result."""
        return Listeners(self.name, self.load, self.part(storage.PART, features.VERSION))

    def part(self, name: str, version: int) -> Path | None:
        """See `Profile.part`."""
        return self.profile.part(name, version) if self.profile else None

    def updating(self, profile: Name, change: str) -> AbstractContextManager[Update]:
        """See `diglot.profile.updating`."""
        name = self.name if hub_id(self.name) else str(Path(self.name).resolve())
        return updating(profile, name, self.identity, change)

    @property
    def identity(self) -> str:
        """Of the weights."""
        return weights_identity(find_checkpoint(self.name))

    def _check(self) -> None:
        if self.profile:
            self.profile.check_weights(self.name, self.identity)
