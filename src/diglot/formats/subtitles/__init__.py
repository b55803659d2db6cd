"""Laying speech out as subtitle cues. A cue is a segment whose text has its line breaks."""

from diglot.formats.options import WriteOptions
from diglot.formats.runs import with_markup_of
from diglot.formats.selection import in_language, shifted
from diglot.formats.subtitles.cutting import cut, fit, join_brief_cues
from diglot.formats.subtitles.timing import on_frames, report_haste, time_cues
from diglot.transcript import Segment, Transcript


def lay_out(transcript: Transcript, options: WriteOptions) -> tuple[Segment, ...]:
    """The cues, in order of their start."""
    limits = options.subtitles
    pieces = fit if transcript.laid_out else cut
    cues = sorted(
        (cue for each in transcript.segments for cue in with_markup_of([each], pieces(each, limits))),
        key=lambda cue: cue.start,
    )
    if transcript.segments and not cues:
        options.warn("there are no subtitles, since the transcript has cuts but no text")
    if transcript.laid_out and not limits.retime:
        cues = on_frames(in_language(cues, options), limits)
    else:
        # Joined before a language is chosen, so that no cue spans a turn that is left out.
        cues = time_cues(in_language(join_brief_cues(cues, limits), options), limits, transcript.duration)
        report_haste(cues, options)
    return shifted(Transcript(tuple(cues)), options.offset_s).segments
