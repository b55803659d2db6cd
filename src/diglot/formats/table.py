"""Tables with a row for each segment: CSV is written here, and both CSV and TSV are read."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from diglot.formats.characters import clean_lines
from diglot.formats.grid import Header, Row, as_text, read_rows
from diglot.formats.options import WriteOptions
from diglot.formats.source import Source, parse_language
from diglot.formats.timecode import check_time, parse_time
from diglot.formats.word_languages import listed, with_listed
from diglot.transcript import Segment, Transcript

_USUAL = ("start", "end", "speaker", "language")
_IF_USED = (
    "language_confidence",
    "decoded_as",
    "switches",
    "topic",
    "mismatch",
    "channel",
    "style",
    "medium",
    "fidelity",
    "background",
)
_OTHER_NAMES = {
    "start": ("begin", "onset", "from", "in", "tmin", "starttime", "begintime"),
    "end": ("stop", "offset", "to", "out", "tmax", "endtime"),
    "duration": ("dur",),
    "speaker": ("speakername", "speakerid", "participant"),
    "language": ("lang", "languagecode"),
    "text": ("transcript", "transcription", "sentence", "utterance"),
}
_COLUMNS = {
    name: column
    for column in (*_USUAL, *_IF_USED, *_OTHER_NAMES)
    for name in (column.replace("_", ""), *_OTHER_NAMES.get(column, ()))
}
_UNIT = re.compile(r"(?<=[\W_])(ms|msec|milliseconds|s|sec|secs|seconds)\W*$")
_THOUSANDS = re.compile(r"\d{1,3}(?:([,. \xa0\u202f'])\d{3})+(?!\1)[.,]\d+")
_YES_NO = {"yes": "true", "y": "true", "x": "true", "no": "false", "n": "false"}


def rows_of(transcript: Transcript) -> Iterator[list[str]]:
    """The header and a row for each segment, safe to open in a spreadsheet."""
    used = [name for name in _IF_USED if any(_cell(segment, name) for segment in transcript.segments)]
    columns = [*_USUAL, *used, "text"]
    yield columns
    for segment in transcript.segments:
        yield row_of(segment, columns)


def row_of(segment: Segment, columns: Sequence[str]) -> list[str]:
    return [_cell(segment, name) for name in columns]


def _cell(segment: Segment, column: str) -> str:
    value = listed(segment) if column == "switches" else getattr(segment, column)
    if value is None or value is False:
        return ""
    if isinstance(value, str):
        return "\n".join(clean_lines(value))
    return "true" if value is True else f"{value:.{3 if column in _USUAL else 4}f}"


def write(transcript: Transcript, options: WriteOptions) -> str:
    content = io.StringIO()
    csv.writer(content).writerows(map(as_text, row) for row in rows_of(transcript))
    return "\ufeff" + content.getvalue()  # without a byte order mark, Excel garbles every accent


def read(source: Source) -> Transcript:
    rows = list(read_rows(source, _HEADER))
    _check_decimal_marks(source, rows)
    segments = []
    for line, cells in rows:
        with source.at(line):
            segments.append(_segment(cells))
    if _counts_milliseconds(segments):
        segments = [replace(each, start=each.start / 1000, end=each.end / 1000) for each in segments]
    for index, (line, cells) in enumerate(rows):
        with source.at(line):
            check_time(segments[index].end)
            if ":" in cells.get("switches", ""):  # other people's tables count their switches there
                segments[index] = with_listed(segments[index], cells["switches"])
    return Transcript(tuple(segments))


def _column(heading: str) -> str | None:
    """The field that a heading names, with `_ms` after it if it counts milliseconds."""
    heading = heading.strip().lower()
    unit = _UNIT.search(heading[-20:])
    name = heading.removesuffix(unit[0]) if unit else heading
    column = _COLUMNS.get(re.sub(r"[\W_]", "", name))
    return f"{column}_ms" if column and unit and unit[1].startswith("m") else column


_HEADER = Header(
    _column,
    lambda names: "start" in names and ("end" in names or "duration" in names),
    "the columns start and end",
)


def _check_decimal_marks(source: Source, rows: Sequence[Row]) -> None:
    """Among times with decimal points, `1,234` may as well be a thousand seconds as one; and the reverse."""
    times = [(line, cells.get(name, "")) for line, cells in rows for name in ("start", "end")]
    marks = {found[1] for _, time in times if (found := re.fullmatch(r"\d+([.,])\d+", time))}
    for line, time in times if len(marks) > 1 else ():
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", time):
            raise source.error(line, f"{time!r} is ambiguous among times with decimal points; use one mark")


def _seconds(cells: dict[str, str], column: str) -> float:
    cell = cells.get(column) or cells.get(f"{column}_ms")
    if cell is None:
        raise ValueError(f"the row has no {column} time")
    if grouped := _THOUSANDS.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    # Whole numbers may yet turn out to be milliseconds, so their limit is checked later.
    number = float(cell) if cell.isdecimal() else parse_time(cell.removesuffix("s"))
    return number if column in cells else number / 1000


def _segment(cells: dict[str, str]) -> Segment:
    start = _seconds(cells, "start")
    by_duration = not cells.keys() & {"end", "end_ms"} and cells.keys() & {"duration", "duration_ms"}
    end = round(start + _seconds(cells, "duration"), 6) if by_duration else _seconds(cells, "end")
    members: dict[str, object] = {"text": "", **cells, "start": start, "end": end}
    members |= {name: parse_language(cells.get(name)) for name in ("language", "decoded_as")}
    for name in cells.keys() & {"mismatch", "style", "medium", "fidelity", "language_confidence"}:
        value = cells[name].lower().replace(",", ".")
        members[name] = _YES_NO.get(value, value)
    return msgspec.convert(members, Segment, strict=False)


def _counts_milliseconds(segments: Sequence[Segment]) -> bool:
    """Whisper's TSV has milliseconds under the same headings. Read as seconds, a letter takes a minute."""
    spoken = [segment for segment in segments if segment.text]
    whole = all(segment.start.is_integer() and segment.end.is_integer() for segment in segments)
    return whole and sum(each.end - each.start for each in spoken) > 15 * sum(
        len(each.text) for each in spoken
    )
