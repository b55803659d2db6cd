"""Telling the user where a recording is damaged, in a few lines however bad it is."""

from diglot.audio.timeline import format_time

_MERGE_WITHIN_S = 2.0
_MOST_LISTED = 10


class DamageReport:
    """Warnings about the part of a recording between `start` and `end`."""

    def __init__(self, name: str, start: float, end: float) -> None:
        self.warnings: list[str] = []
        self._name, self._start, self._end = name, start, end
        self._span: tuple[float, float] | None = None

    def damaged(self, start: float, end: float) -> None:
        if end < self._start or start >= self._end:
            return
        crowded = len(self.warnings) >= _MOST_LISTED
        if self._span is not None and (crowded or start - self._span[1] < _MERGE_WITHIN_S):
            start = self._span[0]
            self.warnings.pop()
        self._span = start, end
        since, until = format_time(start), format_time(end)
        where = f"at {since}" if since == until else f"from {since} to {until}"
        often = "in many places " if crowded else ""
        self.warnings.append(f"{self._name}: damaged {often}{where}; words may be missing there")

    def stops_early(
        self, time: float, stated_length: float | None, cause: str = "cut short or damaged"
    ) -> None:
        if time >= self._end:
            return
        if self._span is not None and time - self._span[1] < 0.1:  # that damage ran into the end
            time = self._span[0] if len(self.warnings) < _MOST_LISTED else time
            self.forget_from(time)
        total = "" if stated_length is None else f" of {format_time(stated_length)}"
        self.warnings.append(f"{self._name}: {cause}; the audio stops at {format_time(time)}{total}")

    def forget_from(self, time: float) -> None:
        """Withdraw the last warning if its damage began at `time` or later."""
        if self._span is not None and self._span[0] >= time:
            self._span = None
            self.warnings.pop()
