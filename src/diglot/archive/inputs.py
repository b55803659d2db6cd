"""The recordings that files, folders and tables name, here or at URLs."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from diglot.archive.places import Remote, is_url, place_at
from diglot.audio import AudioOptions
from diglot.audio.discovery import expand, is_media, no_media, output_names
from diglot.errors import DataError
from diglot.files import cause_of
from diglot.formats.grid import Header, read_rows
from diglot.formats.source import Source

STANDARD_INPUT = "-"

TABLES = (".csv", ".tsv")
_HEADER = Header(
    lambda heading: "path" if re.sub(r"[\W_]", "", heading.lower()) == "path" else None,
    lambda names: "path" in names,
    "the column path",
)


@dataclass(frozen=True, slots=True)
class Recording:
    location: str  # a path as it was given, or a URL
    name: str  # of its result, relative and without the extension
    row: str = ""  # that lists it, as `calls.csv:7`


@dataclass(frozen=True, slots=True)
class Inputs:
    recordings: tuple[Recording, ...]
    problems: tuple[tuple[str, str], ...] = ()  # folders that gave nothing, and why
    tables: tuple[str, ...] = ()
    several: bool = True  # more than one file was named, or a folder or a table


class _Found(NamedTuple):
    location: str
    path: Path
    relative: Path  # its place in its tree
    row: str = ""


def find_inputs(
    locations: Iterable[str | os.PathLike[str]], options: AudioOptions | None = None, encoding: str = "utf-8"
) -> Inputs:
    """Each recording once, in a fixed order. Files are not opened, so a missing one fails in its turn."""
    found, problems, tables, gathered = list[_Found](), list[tuple[str, str]](), list[str](), False
    for location in (os.fspath(each) for each in locations):
        errors = list[Exception]()
        if Path(location).suffix.lower() in TABLES and not os.path.isdir(location):  # noqa: PTH112 - never raises
            tables.append(location)
            own = _rows(location, encoding)
        elif is_url(location):
            own = _remote(location, options, errors)
        else:
            own = [
                _Found(str(path), path, below)
                for path, below in expand(Path(location), options, errors.append)
            ]
        gathered |= [each.location for each in own] not in ([location], [str(Path(location))])
        found += own
        problems += [(location, cause_of(error)) for error in errors]
    names = output_names([(each.path, each.relative) for each in found])
    recordings = tuple(_recording(found[index], name) for index, name in names.items())
    return Inputs(recordings, tuple(problems), tuple(tables), gathered or len(recordings) > 1)


def _recording(found: _Found, name: Path) -> Recording:
    return Recording(
        found.location, "stdin" if found.location == STANDARD_INPUT else name.as_posix(), found.row
    )


def _remote(location: str, options: AudioOptions | None, errors: list[Exception]) -> list[_Found]:
    try:
        place = Remote(location)
        names = place.files_below()
    except OSError as error:
        errors.append(error)
        return []
    if names is None:
        return [_Found(location, _path_of(location), Path(place.path.name))]
    shown = [Path(name) for name in names if is_media(Path(name), options) and "/." not in f"/{name}"]
    if not shown:
        errors.append(no_media(location))
    urls = [posixpath.join(location, name.as_posix()) for name in shown]
    return [_Found(url, _path_of(url), name) for url, name in zip(urls, shown, strict=True)]


def _path_of(location: str) -> Path:
    """Absolute and without `..`, also for a URL, whose protocol becomes a folder."""
    return Path(os.path.abspath("/" + location.replace(":/", "", 1) if is_url(location) else location))  # noqa: PTH100


def _rows(table: str, encoding: str) -> list[_Found]:
    """Files below the table keep their place under it, and others theirs under the folder that they share."""
    with place_at(table).on_disk() as copy:
        source = Source.load(copy, encoding)
    folder, rows = posixpath.dirname(table) if is_url(table) else str(Path(table).parent), []
    for line, cells in read_rows(replace(source, path=Path(table)), _HEADER):
        if "path" not in cells:
            raise DataError(f"{table}:{line}: the row has no path")
        rows.append((_joined(folder, cells["path"]), f"{table}:{line}"))
    if not rows:
        raise DataError(f"{table}: lists no recordings")
    root, paths = _path_of(folder), [_path_of(location) for location, _ in rows]
    outside = {path for path in paths if root not in path.parents}
    shared = os.path.commonpath([path.parent for path in outside]) if outside else root
    return [
        _Found(location, path, path.relative_to(shared if path in outside else root), row)
        for (location, row), path in zip(rows, paths, strict=True)
    ]


def _joined(folder: str, cell: str) -> str:
    if is_url(cell):
        return cell
    name = cell.replace("\\", "/")
    if is_url(folder) and not name.startswith("/"):
        protocol, _, rest = folder.partition("://")
        return f"{protocol}://{posixpath.normpath(posixpath.join(rest, name))}"
    return re.sub("^-$", "./-", str(Path(folder, name)))  # a row never means standard input
