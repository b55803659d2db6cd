"""What the NIST formats share: lines of fields with spaces between them, and comments after `;;`."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
import regex

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.selection import recording_name
from diglot.formats.source import Source
from diglot.formats.timecode import LATEST_S, milliseconds
from diglot.formats.words import IDEOGRAPHS
from diglot.switches import foreign
from diglot.transcript import Segment, Transcript, Word

NO_SPEAKER = "unknown"
SILENCE = {"<sil>", "<eps>", "!sil", "@"}
_NOTE = ";; diglot "
_LETTERS = rf"(?:(?![{IDEOGRAPHS}])[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d])+"
_TOKEN = regex.compile(
    rf"(?=\p{{L}})[{IDEOGRAPHS}]\p{{M}}*|{_LETTERS}(?:(?:['·-]|(?<=\d)[.,:](?=\d)){_LETTERS})*"
)


def tokens(text: str) -> list[str]:
    """Words as sclite should compare them: to it `no,` is not `no`, and brackets and slashes are syntax."""
    return [token for _, _, token in placed_tokens(text)]


def placed_tokens(text: str) -> Iterator[tuple[int, int, str]]:
    return ((*token.span(), token[0]) for token in _TOKEN.finditer(text.replace("’", "'")))


def recording_field(transcript: Transcript, options: WriteOptions) -> str:
    letters = unicodedata.normalize("NFKD", recording_name(transcript, options))
    return re.sub(r"[^A-Za-z0-9_-]", "_", "".join(c for c in letters if not unicodedata.combining(c)))


def channel_field(segment: Segment) -> str:
    return segment.channel if segment.channel and re.fullmatch(r"[0-9]+|[AB]", segment.channel) else "1"


def speaker_fields(names: Iterable[str | None]) -> dict[str | None, str]:
    """A field for each name. No two are alike, even to NIST's tools, which ignore letter case."""
    fields: dict[str | None, str] = {None: NO_SPEAKER}
    taken = {NO_SPEAKER}
    for name in dict.fromkeys(names):
        if name is not None:
            field = stem = regex.sub(r"[^\w#.-]+", "_", name) or "_"
            number = 1
            while field.lower() in taken:
                number += 1
                field = f"{stem}_{number}"
            fields[name] = field
            taken.add(field.lower())
    return fields


def span_fields(start: float, end: float) -> str:
    """The start and the duration."""
    return f"{milliseconds(start) / 1000:.3f} {(milliseconds(end) - milliseconds(start)) / 1000:.3f}"


def note(segment: Segment, words: Iterable[Word] = ()) -> str:
    """A comment that keeps what the fields cannot hold, such as punctuation. Other tools pass over it."""
    members: dict[str, object] = {
        "start": milliseconds(segment.start) / 1000,
        "end": milliseconds(segment.end) / 1000,
    }
    members |= {
        name: value
        for name in ("channel", "speaker", "language", "decoded_as", "topic", "mismatch")
        if (value := getattr(segment, name))
    }
    members["text"] = one_line(segment.text)
    if listed := [_noted(word, segment) for word in words]:
        members["words"] = listed
    return _NOTE + re.sub("[\x85\u2028\u2029]", " ", json.dumps(members, ensure_ascii=False)) + "\n"


def _noted(word: Word, segment: Segment) -> dict[str, object]:
    language = {"language": word.language} if foreign(word, segment) else {}
    return {"start": word.start, "end": word.end, "text": word.text, **language}


class Record(NamedTuple):
    line: int
    fields: list[str]


def notes(source: Source) -> Iterator[Segment]:
    """The segments that `note` wrote. A damaged one is only a comment."""
    for _, line in source.lines():
        if line.startswith(_NOTE):
            with suppress(msgspec.MsgspecError, ValueError, RecursionError):
                if (segment := msgspec.json.decode(line.removeprefix(_NOTE), type=Segment)).end <= LATEST_S:
                    yield segment


def records(source: Source, recording_at: int, least: int, layout: str) -> tuple[str | None, list[Record]]:
    """The recording's name and the lines that are not comments, each with `least` fields or more."""
    found = [
        Record(number, line.split())
        for number, line in source.lines()
        if line and not line.startswith((";", "#"))
    ]
    for line, fields in found:
        if len(fields) < least:
            raise source.error(line, f"expected {layout}, found {len(fields)} of those {least} fields")
        if (name := fields[recording_at]) != (first := found[0].fields[recording_at]):
            raise source.error(
                line, f"holds more than one recording ({first} and {name}); give each its own file"
            )
    return (found[0].fields[recording_at] if found else None), found
