"""Saving and opening models. A file's name chooses the form to write, and its content the form to read."""

import gzip
from pathlib import Path

from diglot.errors import FormatError
from diglot.files import write_atomically
from diglot.ngram.arpa_reader import parse_arpa
from diglot.ngram.arpa_writer import render_arpa
from diglot.ngram.mapped import is_mapped, open_mapped, render_mapped
from diglot.ngram.model import BackoffModel
from diglot.ngram.reading import PathLike, read_utf8
from diglot.ngram.words import WordModel

MAPPED_SUFFIX = ".safetensors"
_GZIP_LEVEL = 4  # higher levels take several times as long, for a few percent


def save(model: WordModel | BackoffModel, path: PathLike) -> None:
    """Write atomically: the mapped form to `.safetensors`, gzipped ARPA to `.gz`, and else plain ARPA."""
    path = Path(path)
    suffix = path.suffix.lower()
    if isinstance(model, BackoffModel):
        if suffix != MAPPED_SUFFIX:
            raise FormatError(f"{path}: ARPA needs words; a model of integers is saved as {MAPPED_SUFFIX}")
        content = render_mapped(model, None)
    elif suffix == MAPPED_SUFFIX:
        content = render_mapped(model.model, model.vocabulary)
    else:
        content = render_arpa(model)
    write_atomically(path, compressed_as_named(path, content))


def compressed_as_named(path: Path, content: bytes) -> bytes:
    return gzip.compress(content, _GZIP_LEVEL, mtime=0) if path.suffix.lower() == ".gz" else content


def load(path: PathLike, encoding: str = "utf-8") -> WordModel:
    """Open a model of words, in any of the three forms."""
    if not is_mapped(Path(path)):
        return parse_arpa(read_utf8(path, encoding), str(path))
    model, vocabulary = open_mapped(Path(path))
    if vocabulary is None:
        raise FormatError(f"{path}: this is a model of numbered symbols, and has no words")
    return WordModel(vocabulary, model)


def load_symbols(path: PathLike) -> BackoffModel:
    """Open a model of integers, which is always in the mapped form."""
    return open_mapped(Path(path))[0]
