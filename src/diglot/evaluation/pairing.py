"""Find which file in one folder belongs to which in another."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from diglot.errors import OptionError

_NAMES_SHOWN = 3


def _files_by_name(folder: Path, suffixes: Collection[str]) -> dict[str, list[Path]]:
    """The transcripts under a folder, by their path inside it without the suffix."""
    found = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in inside.parts)
        if path.suffix.lower() in suffixes and path.is_file() and not hidden:
            found[inside.with_suffix("").as_posix()].append(path)
    return found


def pair_files(reference: Path, transcript: Path, suffixes: Collection[str]) -> dict[str, tuple[Path, Path]]:
    """Pair two files, or each reference in a folder with the transcript of the same name in another.

    A missing transcript is an error: leaving its recording out would flatter the system. Plain text
    counts only in a folder that holds none of `suffixes`, since beside them it is usually a note.
    """
    for path in (reference, transcript):
        if not path.exists():
            raise OptionError(f"{path}: no such file or folder")
    if reference.is_dir() != transcript.is_dir():
        raise OptionError(f"give two files or two folders, not one of each: {reference} and {transcript}")
    if not reference.is_dir():
        return {"": (reference, transcript)}
    references, transcripts = (
        _files_by_name(folder, suffixes) or _files_by_name(folder, {".txt"})
        for folder in (reference, transcript)
    )
    if not references:
        raise OptionError(f"{reference}: the folder holds no transcript in a format that diglot reads")
    if missing := [name for name in references if name not in transcripts]:
        raise OptionError(f"{transcript}: no transcript for {_listed(missing)}")
    return {name: (_only(paths), _only(transcripts[name])) for name, paths in references.items()}


def _only(paths: list[Path]) -> Path:
    """Among several formats of one transcript, JSON is the one that loses nothing."""
    best = [path for path in paths if path.suffix.lower() == ".json"] or paths
    if len(best) > 1:
        names = _listed(path.name for path in best)
        raise OptionError(f"{best[0].parent}: {names} are for the same recording; keep one in the folder")
    return best[0]


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _NAMES_SHOWN:,} more" if len(every) > _NAMES_SHOWN else ""
    return ", ".join(every[:_NAMES_SHOWN]) + more
