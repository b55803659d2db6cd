"""Transcriber's .trs files, as trans-14.dtd defines them."""

from diglot.formats.transcriber.reader import read
from diglot.formats.transcriber.writer import write

__all__ = ["read", "write"]
