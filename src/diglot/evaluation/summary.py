"""An evaluation as JSON data or as tables for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len

from diglot.evaluation.results import (
    Diarisation,
    Difference,
    Errors,
    Evaluation,
    Interval,
    LanguageConfusion,
    TextErrors,
)
from diglot.evaluation.scoring import compare

FORMAT_VERSION = 1
SIGNIFICANCE = 0.05
_UNITS = "words", "characters"
_NO_LABEL = "(none)"

Groups = Mapping[str | None, TextErrors]


def as_data(evaluation: Evaluation, against: Evaluation | None = None) -> dict[str, Any]:
    """Plain data for `json.dumps`; with `against`, also that system's figures and the difference."""
    data = {"version": FORMAT_VERSION, "options": asdict(evaluation.options), **_figures(evaluation)}
    if against:
        data |= {"against": _figures(against), "difference": asdict(compare(evaluation, against))}
    return data


def as_text(evaluation: Evaluation, against: Evaluation | None = None) -> str:
    """Tables in percent; with `against`, also the paired comparison."""
    tables = [_overall(evaluation)]
    tables += [_grouped(kind, groups) for kind, groups in _groups(evaluation).items() if any(groups)]
    if evaluation.languages:
        tables.append(_confusion(evaluation.languages))
    if evaluation.diarisation:
        tables.append(_diarisation(evaluation.diarisation))
    if against:
        tables.append(_comparison(evaluation, against))
    return "\n\n".join(tables)


def _groups(evaluation: Evaluation) -> dict[str, Groups]:
    return {kind: getattr(evaluation, f"by_{kind}") for kind in ("language", "speaker", "topic", "recording")}


def _intervals(evaluation: Evaluation) -> dict[str, Interval | None]:
    return {"words": evaluation.word_interval, "characters": evaluation.character_interval}


def _rated(record: Errors | Diarisation) -> dict[str, Any]:
    return {"rate": record.rate, **asdict(record)}


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    data: dict[str, Any] = {
        unit: {**_rated(getattr(evaluation, unit)), "interval": interval}
        for unit, interval in _intervals(evaluation).items()
    }
    for kind, groups in _groups(evaluation).items():
        data[f"by_{kind}"] = [
            {kind: label, **{unit: _rated(getattr(errors, unit)) for unit in _UNITS}}
            for label, errors in groups.items()
        ]
    data["languages"] = data["diarisation"] = None
    if confusion := evaluation.languages:
        cells = [
            {"spoken": spoken, "labelled": labelled, "seconds": seconds}
            for spoken, row in confusion.seconds.items()
            for labelled, seconds in row.items()
        ]
        data["languages"] = {"rate": confusion.rate, "confusion": cells}
    if evaluation.diarisation:
        data["diarisation"] = _rated(evaluation.diarisation)
    return data


def _percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{rate:{sign}.1%}"


def _range(interval: Interval | None, sign: str = "") -> str:
    return " to ".join(_percent(bound, sign) for bound in interval) if interval else "-"


def _counts(errors: Errors) -> list[str]:
    return [f"{n:,}" for n in (errors.reference, errors.substitutions, errors.deletions, errors.insertions)]


def _overall(evaluation: Evaluation) -> str:
    rows = [["", "Errors", "95% interval", "Reference", "Substituted", "Deleted", "Inserted"]]
    for unit, interval in _intervals(evaluation).items():
        errors = getattr(evaluation, unit)
        rows.append([unit.title(), _percent(errors.rate), _range(interval), *_counts(errors)])
    return _table(rows)


def _grouped(kind: str, groups: Groups) -> str:
    rows = [[kind.title(), "Word errors", "Words", "Substituted", "Deleted", "Inserted", "Character errors"]]
    for label, errors in groups.items():
        rows.append(
            [
                label or _NO_LABEL,
                _percent(errors.words.rate),
                *_counts(errors.words),
                _percent(errors.characters.rate),
            ]
        )
    return _table(rows)


def _confusion(confusion: LanguageConfusion) -> str:
    labels = {label for row in confusion.seconds.values() for label in row}
    columns = [
        *confusion.seconds,
        *sorted(labels - set(confusion.seconds), key=lambda label: (not label, label)),
    ]
    rows = [["Spoken", *(f"as {label or _NO_LABEL}" for label in columns)]]
    rows += [
        [spoken, *(f"{row.get(label, 0):,.1f} s" for label in columns)]
        for spoken, row in confusion.seconds.items()
    ]
    return f"Wrong or no language: {_percent(confusion.rate)} of the speech\n{_table(rows)}"


def _diarisation(times: Diarisation) -> str:
    header = ["Speaker time", "Overlapped", "Missed", "False alarm", "Confused"]
    rows = [header, [f"{seconds:,.1f} s" for seconds in asdict(times).values()]]
    return f"Diarisation error: {_percent(times.rate)}\n{_table(rows)}"


def _comparison(evaluation: Evaluation, against: Evaluation) -> str:
    comparison = compare(evaluation, against)
    rows = [["Compared", "This", "Other", "Difference", "95% interval", "p"]]
    for unit in _UNITS:
        rates = [_percent(getattr(system, unit).rate) for system in (evaluation, against)]
        gap = getattr(comparison, unit)
        p_value = "-" if gap.p_value is None else f"{gap.p_value:.2g}"
        rows.append([unit.title(), *rates, _percent(gap.rate, "+"), _range(gap.interval, "+"), p_value])
    return f"{_table(rows)}\n{_verdict(comparison.words)}"


def _verdict(difference: Difference) -> str:
    if difference.p_value is None or difference.rate is None:
        return "There are too few words to tell the two apart."
    if difference.p_value >= SIGNIFICANCE:
        return "The difference in word errors could be chance."
    return f"This transcript has {'fewer' if difference.rate < 0 else 'more'} word errors than the other."


def _table(rows: Sequence[Sequence[str]]) -> str:
    # Labels come from files, and a terminal would obey an escape sequence in one.
    cells = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(_padded(row, widths)).rstrip() for row in cells)


def _padded(row: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
        padding = " " * (width - cell_len(cell))
        yield padding + cell if index else cell + padding
