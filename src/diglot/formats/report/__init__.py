"""A transcript as one self-contained web page."""

from diglot.formats.report.page import render, script, style
from diglot.formats.report.view import view_data

__all__ = ["render", "script", "style", "view_data"]
