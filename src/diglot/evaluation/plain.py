"""Plain text as something to score, though it has no times or labels."""

import re

from diglot.errors import FormatError
from diglot.transcript import Segment, Transcript

_OPENING_NAME = re.compile(r"\s*((?:[^\s:]+ ){0,3}[^\s:]+): ")


def from_plain_text(text: str, name: str) -> Transcript:
    """The text as one untimed segment. `name` is what an error calls it."""
    if label := _OPENING_NAME.match(text):
        raise FormatError(
            f"{name}: {label[1][:40]!r} looks like a speaker's name, which would be scored as speech; "
            "remove the names (or just that colon), or use a format with speakers"
        )
    return Transcript((Segment(0, 0, text.replace("[mismatch] ", "")),))  # the mark that diglot writes
