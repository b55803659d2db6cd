"""Turning the files and folders that a user names into recordings with distinct output names."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple, NoReturn

from diglot.audio.options import RAW_EXTENSIONS, AudioOptions
from diglot.errors import AudioError

_AUDIO = (
    "aac ac3 aif aifc aiff amr ape au awb caf dss dts eac3 flac m4a m4b mka mp2 mp3 mpga nist oga ogg "
    "opus qcp ra rf64 sph spx tta w64 wav wave weba wma wv"
)
_VIDEO = "3g2 3ga 3gp 3gpp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv rm ts vob webm wmv wtv"
_EXTENSIONS = {f".{extension}" for extension in f"{_AUDIO} {_VIDEO}".split()} | RAW_EXTENSIONS
_UNNAMED_RAW_EXTENSIONS = {".raw", ".pcm"}


class FoundRecording(NamedTuple):
    """A file to read, and a relative path for its results. Append the extension: the name may hold dots."""

    path: Path
    output_name: Path


def _raise(error: AudioError) -> NoReturn:
    raise error


def find_recordings(
    paths: Iterable[str | os.PathLike[str]],
    options: AudioOptions | None = None,
    on_error: Callable[[AudioError], None] = _raise,
) -> list[FoundRecording]:
    """List each named file, and the media below each named folder, once and in a fixed order.

    Whatever is not a folder is passed on unchecked, so that one missing file does not stop the rest.
    Folders also give their `.raw` and `.pcm` files if `options` names a raw format. A folder that is
    empty or cannot be listed goes to `on_error`.
    """
    files = [file for given in paths for file in expand(Path(given), options, on_error)]
    return [FoundRecording(files[index][0], name) for index, name in output_names(files).items()]


def output_names(files: Sequence[tuple[Path, Path]]) -> dict[int, Path]:
    """By index, for each file and its place in its tree. A file that came before gets none."""
    firsts: dict[str, int] = {}
    for index, (path, _) in enumerate(files):
        firsts.setdefault(os.path.realpath(path), index)
    kept = {index: files[index] for index in firsts.values()}
    # All of a file's candidates end alike, so most files can be seen at once to have no rival.
    ends = Counter(end for _, relative in kept.values() for end in _ends(relative))
    names = {index: relative.parent / relative.stem for index, (_, relative) in kept.items()}
    rivals = [index for index, (_, relative) in kept.items() if any(ends[end] > 1 for end in _ends(relative))]
    distinct = _distinct_names([_candidate_names(*kept[index]) for index in rivals])
    return names | dict(zip(rivals, distinct, strict=True))


def is_media(path: PurePath, options: AudioOptions | None) -> bool:
    extension = path.suffix.lower()
    return extension in _EXTENSIONS or bool(
        options and options.raw_format and extension in _UNNAMED_RAW_EXTENSIONS
    )


def no_media(folder: object) -> AudioError:
    return AudioError(f"{folder}: the folder holds no audio or video files")


def expand(
    given: Path, options: AudioOptions | None, on_error: Callable[[AudioError], None]
) -> list[tuple[Path, Path]]:
    """A file, or a folder's media, each with its path below what was given."""
    if not os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
        return [(given, Path(given.name))]
    files = sorted(path for path in _visible_files(given, on_error) if is_media(path, options))
    if not files:
        on_error(no_media(given))
    return [(path, path.relative_to(given)) for path in files]


def _visible_files(folder: Path, on_error: Callable[[AudioError], None]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        on_error(AudioError(f"{error.filename}: cannot list the folder: {error.strerror}"))

    visited = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:  # a link back into the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "lost+found")
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _ends(relative: Path) -> set[str]:
    return {_as_stored(relative.stem), _as_stored(relative.name)}


def _candidate_names(path: Path, relative: Path) -> list[str]:
    """Names from the plainest to one that no other file can have. None depends on the order of inputs."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - drops `..` but keeps the names of links
    plain = (relative.parent / relative.stem).as_posix()
    names = [plain, relative.as_posix()]
    for folder in reversed(absolute.parts[1 : -len(relative.parts)]):
        names += [f"{folder}/{name}" for name in names[-2:]]
    digest = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:12]
    return [*names, f"{plain}-{digest}"]


def _distinct_names(candidates: list[list[str]]) -> list[Path]:
    """Give each file its first candidate that is not a candidate of any other file."""
    claims = Counter(key for names in candidates for key in set(map(_as_stored, names)))
    return [Path(next((n for n in names if claims[_as_stored(n)] == 1), names[-1])) for names in candidates]


def _as_stored(name: str) -> str:
    """What macOS and Windows compare when they decide that two names are one file."""
    return unicodedata.normalize("NFD", name.casefold())
