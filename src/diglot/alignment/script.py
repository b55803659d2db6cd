"""A script as segments that have no times yet."""

import os
from pathlib import Path

import regex

from diglot.errors import FormatError
from diglot.formats import read_text, read_transcript
from diglot.formats.characters import clean_lines
from diglot.transcript import Segment, Transcript

_PARAGRAPH = 240  # characters: a longer line is divided into its sentences
_CLOSING = r"[\p{Pe}\p{Pf}\"']*"
# Not after a short capitalised word, as in "Dr. Ferro", nor before a small letter.
_SENTENCE_GAP = regex.compile(
    rf"(?<=[\p{{Sentence_Terminal}}…]{_CLOSING})(?<!\b\p{{Lu}}\p{{Ll}}{{0,2}}\.) (?!\p{{Ll}})"
    rf"|(?<=[。！？]{_CLOSING})(?![\p{{Pe}}\p{{Pf}}。！？])"
)


def script_of(text: str) -> Transcript:
    """A segment for each line of the text, or for each sentence of a line that is a paragraph."""
    parts = (
        part
        for line in clean_lines(text)
        for part in (_SENTENCE_GAP.split(line) if len(line) > _PARAGRAPH else [line])
    )
    return Transcript(tuple(Segment(0, 0, part.strip()) for part in parts if part.strip()))


def read_script(path: str | os.PathLike[str], encoding: str = "utf-8") -> Transcript:
    """Plain text, if the file is named .txt or has no extension; otherwise any format of transcript."""
    plain = Path(path).suffix.lower() in ("", ".txt", ".text")
    script = script_of(read_text(path, encoding)) if plain else read_transcript(path, encoding=encoding)
    if not any(segment.text for segment in script.segments):
        raise FormatError(f"{path}: holds no text to align")
    return script
