"""The options about speakers that the listening commands share."""

from diglot.cli.sharing import shared_options
from diglot.speakers.options import SpeakerOptions


def _speaker_options() -> SpeakerOptions:
    return SpeakerOptions()


with_speaker_options = shared_options("speakers", _speaker_options)
