"""The HTML report as a format."""

from pathlib import Path

from diglot.errors import OptionError
from diglot.formats import report
from diglot.formats.options import OFFSET_WITH_PLAYER, WriteOptions
from diglot.transcript import Transcript


def write(transcript: Transcript, options: WriteOptions) -> str:
    audio = options.audio
    if audio is None and transcript.audio:
        if Path(transcript.audio).is_file():
            audio = Path(transcript.audio)
        else:
            options.warn(
                f"the page has no player, since {transcript.audio} is not there; see `diglot convert --audio`"
            )
    if audio and options.offset_s:
        raise OptionError(OFFSET_WITH_PLAYER)
    return report.render(transcript, audio)
