"""Lists of names and terms."""

import os
import re

from diglot.errors import DataError
from diglot.formats.source import Source

_SEPARATORS = re.compile(r"[\t;，、]|,(?!\d)|(?<!\d),")


def read_keywords(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """One on each line, or several between commas, semicolons or tabs. `#` starts a line of comment."""
    lines = [line for _, line in Source.load(path, encoding).lines() if not line.startswith("#")]
    cells = (cell.strip().strip('"').strip() for line in lines for cell in _SEPARATORS.split(line))
    if not (terms := [cell for cell in cells if any(map(str.isalpha, cell))]):
        raise DataError(f"{path}: lists no keywords; it needs a name or a term on each line")
    return terms
