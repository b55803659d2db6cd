"""The options about text that the listening commands share."""

from diglot.cli.sharing import shared_options
from diglot.text.options import TextOptions


def _text_options() -> TextOptions:
    return TextOptions()


with_text_options = shared_options("text", _text_options)
