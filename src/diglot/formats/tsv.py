"""Tab-separated tables, written without quoting so that `cut` and `awk` can split them."""

from diglot.formats.characters import one_line
from diglot.formats.grid import as_text
from diglot.formats.options import WriteOptions
from diglot.formats.table import read, rows_of
from diglot.transcript import Transcript

__all__ = ["read", "write"]


def write(transcript: Transcript, options: WriteOptions) -> str:
    return "".join("\t".join(as_text(one_line(cell)) for cell in row) + "\n" for row in rows_of(transcript))
