"""What diglot has learned from a user's data: one folder of JSON and safetensors files."""

from diglot.profile.changing import Update, undo, updating
from diglot.profile.manifest import VERSION, Part
from diglot.profile.reading import Profile, open_profile

__all__ = ["VERSION", "Part", "Profile", "Update", "open_profile", "undo", "updating"]
