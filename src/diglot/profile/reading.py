"""Opening a profile."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diglot.errors import ProfileError
from diglot.profile.manifest import PARTS, Manifest, Part, damaged, digest, newer, read_manifest


@dataclass(frozen=True, slots=True)
class Profile:
    """A profile as it was when opened. A later update does not change it."""

    folder: Path
    manifest: Manifest

    @property
    def model(self) -> str:
        return self.manifest.model

    @property
    def parts(self) -> Mapping[str, Part]:
        return self.manifest.state.parts

    @property
    def revision(self) -> str:
        """Differs between any two states that hold different parts."""
        return ",".join(sorted(part.folder for part in self.parts.values()))

    def part(self, name: str, version: int) -> Path | None:
        """The folder of a part, if there is one, for a reader that knows its versions up to `version`."""
        if name not in self.parts:
            return None
        if self.parts[name].version > version:
            raise newer(self.folder, f"{name}, version {self.parts[name].version}")
        return self.folder / PARTS / self.parts[name].folder

    def describe(self) -> dict[str, Any]:
        """Plain data for people: the model, each part's summary, and the changes that can be undone."""
        states = (self.manifest.state, *self.manifest.earlier)[: len(self.manifest.earlier)]
        return {
            "format_version": self.manifest.version,
            "model": self.model,
            "weights": self.manifest.weights,
            **{name: part.summary for name, part in self.parts.items()},
            "changes": [f"{state.time} {state.change}" for state in states],
        }

    def check_weights(self, model: str, weights: str) -> None:
        if weights != self.manifest.weights:
            other = f"other weights of {model}" if model == self.model else f"{self.model}, not {model}"
            raise ProfileError(
                f"{self.folder}: the profile was fitted to {other}; use that model, or adapt a new profile"
            )


def open_profile(folder: str | os.PathLike[str]) -> Profile:
    """Read a profile and check every file of it, or raise ProfileError."""
    profile = Profile(Path(folder), read_manifest(Path(folder)))
    check_files(profile)
    return profile


def check_files(profile: Profile) -> None:
    for part in profile.parts.values():
        for name, expected in part.files.items():
            relative = Path(PARTS, part.folder, name)
            if not (profile.folder / relative).is_file():
                raise damaged(profile.folder, f"{relative} is missing")
            if digest(profile.folder / relative) != expected:
                raise damaged(profile.folder, f"{relative} has changed")
