"""`diglot identify`"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.archives import Archiving, Recordings, exit_if_failed, print_result, run_job, with_archiving
from diglot.cli.evaluate import Layout
from diglot.cli.listening import Languages, Profile, with_audio_options
from diglot.cli.profiles import DeviceOption, LayoutOption, ModelOption
from diglot.errors import OptionError

if TYPE_CHECKING:
    from diglot import AudioOptions


@with_audio_options
@with_archiving
def identify(
    audio: Recordings,
    languages: Languages = "",
    model: ModelOption = None,
    profile: Profile = None,
    device: DeviceOption = "cpu",
    format: LayoutOption = Layout.TABLE,
    target: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Also say whether each is in this language.")
    ] = None,
    false_alarm_rate: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the others that may pass for the target.")
    ] = 0.01,
    timeline: Annotated[
        bool,
        typer.Option(help="Follow the languages through each file, or hear only its first 40 s of speech."),
    ] = True,
    online: Annotated[
        bool, typer.Option("--online", help="Learn from the recordings, and judge them all again at the end.")
    ] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep in the profile what --online learned.")] = False,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of a table.")] = "utf-8",
    *,
    archiving: Archiving,
    audio_options: "AudioOptions",
) -> None:
    """Say which language each recording is in, and whether to believe it."""
    from diglot import IdentifyOptions
    from diglot.archive import Identify, find_inputs
    from diglot.profile.manifest import MANIFEST

    if save and not (online and profile):
        raise OptionError("--save needs --online, and a --profile to save in")
    options = IdentifyOptions(languages, audio_options, online, target, false_alarm_rate, timeline)
    task = Identify(options, format.value, str(profile) if save else None)
    still_to_make = save and profile and not (profile / MANIFEST).exists()
    job = archiving.job(task, model, None if still_to_make else profile, device)
    outcomes = run_job(job, find_inputs(audio, audio_options, encoding), print_result)
    if save and not all(outcome.error for outcome in outcomes):
        print(f"Saved in {profile}; `diglot profile undo` takes that back.", file=sys.stderr)
    exit_if_failed(outcomes)
