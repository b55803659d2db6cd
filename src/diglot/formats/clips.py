"""Lists of labelled clips: a table with a row for each, or a folder for each label."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from diglot.audio import find_recordings
from diglot.errors import DataError, OptionError
from diglot.formats.grid import Header, read_rows
from diglot.formats.source import Source, parse_language

Column = Literal["language", "speaker", "text"]

_COLUMNS = ("path", "language", "speaker", "text", "class", "transcript")
_LISTED = 5  # of the rows that are wrong


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    language: str | None = None
    speaker: str | None = None
    text: str | None = None
    voice_class: str | None = None  # the user's name for a group of speakers
    origin: str = ""  # for messages, as `table.csv:7`
    transcript: Path | None = None  # of a whole recording


def read_clips(
    source: str | os.PathLike[str], needed: Sequence[Column], encoding: str = "utf-8"
) -> list[Clip]:
    """Each clip, checked to exist and to have the `needed` cells. Folders name the first of those."""
    source = Path(source)
    clips, faults = list[Clip](), list[str]()
    for origin, cells in _folders(source, needed[0]) if source.is_dir() else _table(source, needed, encoding):
        try:
            clips.append(_clip(origin, cells, needed))
        except (DataError, OptionError) as error:
            faults.append(f"{origin}: {error}")
    if faults := list(dict.fromkeys(faults)):
        more = f"; and {len(faults) - _LISTED} more" if len(faults) > _LISTED else ""
        raise DataError("; ".join(faults[:_LISTED]) + more)
    if not clips:
        raise DataError(f"{source}: lists no clips")
    return clips


def _clip(origin: str, cells: dict[str, str], needed: Sequence[Column]) -> Clip:
    language = parse_language(cells.get("language"))
    for column in ("path", *needed):
        if column not in cells or (column == "language" and not language):
            raise DataError(f"the row has no {column}")
    if not os.path.isfile(cells["path"]):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        raise DataError(f"no such file: {cells['path']}")
    transcript = Path(cells["transcript"]) if "transcript" in cells else None
    speaker, voice_class = (" ".join(cells.get(name, "").split()) or None for name in ("speaker", "class"))
    return Clip(Path(cells["path"]), language, speaker, cells.get("text"), voice_class, origin, transcript)


def _table(table: Path, needed: Sequence[Column], encoding: str) -> list[tuple[str, dict[str, str]]]:
    wanted = ["path", *needed]
    header = Header(_column, lambda names: set(wanted) <= set(names), f"the columns {', '.join(wanted)}")
    return [
        (
            f"{table}:{line}",
            cells
            | {
                name: str(table.parent / cells[name].replace("\\", "/"))
                for name in cells.keys() & {"path", "transcript"}
            },
        )
        for line, cells in read_rows(Source.load(table, encoding), header)
    ]


def _column(heading: str) -> str | None:
    name = re.sub(r"[\W_]", "", heading.lower())
    return name if name in _COLUMNS else None


def _folders(root: Path, label: Column) -> list[tuple[str, dict[str, str]]]:
    found = []
    for path, _ in find_recordings([root]):
        name, *rest = path.relative_to(root).parts
        if not rest:
            raise DataError(f"{path}: lies in no folder; give each {label} a folder of its own")
        found.append((str(root / name), {"path": str(path), label: name}))
    return found
