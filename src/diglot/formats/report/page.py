"""Put the script, the style, the data and the sound into one file."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

from diglot.formats.report.sound import MEDIA_TYPE, compress
from diglot.formats.report.view import view_data
from diglot.transcript import Transcript

_SCRIPTS = "dom.js", "player.js", "timeline.js", "text.js", "search.js", "report.js"
_SOUND_PART_BYTES = 3 << 18  # decoded one at a time, so that a long recording does not freeze the page


def script() -> str:
    """JavaScript that defines `mountReport`, for any page that shows a transcript."""
    return '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))


def style() -> str:
    """The CSS that goes with `script`."""
    return _asset("report.css")


def render(transcript: Transcript, audio: Path | None = None, *, sound: bytes | None = None) -> str:
    """One page that needs no other file. Raises AudioError if `audio` holds no sound.

    `sound` stands in for `audio`, if that is compressed already.
    """
    data = view_data(transcript, audio.name if audio else None)
    code, css = script() + _asset("standalone.js"), style()
    return Template(_asset("page.html")).substitute(
        title=html.escape(data["title"].encode(errors="replace").decode()),
        script=code,
        script_hash=_hash(code),
        style=css,
        style_hash=_hash(css),
        # Without "<", nothing in a script element can end it or open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        sound=_sound_elements(compress(audio) if audio else sound or b""),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _sound_elements(sound: bytes) -> str:
    parts = (sound[start : start + _SOUND_PART_BYTES] for start in range(0, len(sound), _SOUND_PART_BYTES))
    element = '<script class="sound" type="{}">{}</script>\n'
    return "".join(element.format(MEDIA_TYPE, base64.b64encode(part).decode()) for part in parts)
