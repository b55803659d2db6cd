"""A folder of results that knows what each was made from."""

import hashlib
import json
import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, Field, asdict, dataclass, fields, is_dataclass
from typing import Any

import msgspec

from diglot.archive.places import Local, Place, write
from diglot.archive.tasks import Findings, Result

_FOLDER = ".diglot"


@dataclass(frozen=True, slots=True)
class _Receipt:
    made_from: str
    findings: Findings


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(_plain(parts)).encode()).hexdigest()[:32]


def _plain(value: Any) -> object:
    """Defaults are left out, so that a new setting in a later diglot does not undo finished work."""
    if is_dataclass(value):
        members = ((each, getattr(value, each.name)) for each in fields(value))
        return {each.name: _plain(member) for each, member in members if member != _default(each)}
    if isinstance(value, os.PathLike):
        return Local(os.fspath(value)).stamp()
    if isinstance(value, Mapping):
        return sorted((key, _plain(member)) for key, member in value.items())
    return [_plain(member) for member in value] if isinstance(value, list | tuple) else value


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


class Results:
    """Each result has a receipt of its own, so that nothing is shared between jobs in one folder."""

    def __init__(self, folder: Place, extension: str) -> None:
        self.folder, self._extension = folder, extension
        self._tried = False

    def place(self, name: str) -> Place:
        return self.folder.below(name + self._extension)

    def interim(self) -> "Results":
        """For what a first pass leaves to the final one."""
        return Results(self.folder.below(f"{_FOLDER}/first-pass"), ".msgpack")

    def prepare(self, name: str, inputs: Sequence[Place]) -> None:
        """As `Place.prepare`. At a URL, where each trial costs requests, one that passes stands for all."""
        place = self.place(name)
        if (
            isinstance(place, Local)
            or not self._tried
            or any(each.location == place.location for each in inputs)
        ):
            place.prepare(inputs)
            self._tried = True

    def findings(self, name: str, made_from: str) -> Findings | None:
        """Those of the result, if it is there and was made from the same. Its owner may have corrected it."""
        with suppress(OSError, ValueError, msgspec.MsgspecError):
            receipt = msgspec.convert(json.loads(self._receipt(name).read()), _Receipt)
            if receipt.made_from == made_from and self.place(name).stamp():
                return receipt.findings
        return None

    def store(self, name: str, result: Result, made_from: str | None) -> None:
        """In this order no kill leaves a receipt beside a result that it does not describe."""
        self._receipt(name).remove()
        write(self.place(name), result.content)
        if made_from:
            write(self._receipt(name), json.dumps(asdict(_Receipt(made_from, result.findings))).encode())

    def partial_files(self, names: Iterable[str]) -> list[Place]:
        """What a killed job may have left where these results belong."""
        folders = set(map(posixpath.dirname, names))
        return [file for folder in folders for file in self.folder.below(folder).partial_files()]

    def _receipt(self, name: str) -> Place:
        key = digest(name + self._extension)
        return self.folder.below(f"{_FOLDER}/{key[:2]}/{key[2:]}")
