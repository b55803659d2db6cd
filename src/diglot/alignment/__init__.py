"""Giving times to a text that someone wrote, by matching it to what diglot hears."""

from diglot.alignment.aligning import align, align_to
from diglot.alignment.script import read_script, script_of

__all__ = ["align", "align_to", "read_script", "script_of"]
