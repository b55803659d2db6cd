"""TTML subtitles, within the IMSC text profile, with agents and languages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from lxml import etree

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.runs import Run, cue_segments, decoded_in, decoded_mark, runs_of
from diglot.formats.source import Source, parse_language
from diglot.formats.subtitles import lay_out
from diglot.formats.timecode import check_time, clock_time, frame_number, parse_time
from diglot.formats.xml_tree import XML_LANG, Element, add, local_name, parse, serialised
from diglot.switches import has_switches
from diglot.transcript import Segment, Transcript

_TTML = "http://www.w3.org/ns/ttml"
_NAMESPACES = {
    None: _TTML,
    "ttm": f"{_TTML}#metadata",
    "ttp": f"{_TTML}#parameter",
    "tts": f"{_TTML}#styling",
}
_TT, _TTM, _TTP, _TTS = (f"{{{uri}}}" for uri in _NAMESPACES.values())
_XML_ID = XML_LANG.replace("}lang", "}id")
_OWN_ROLE = "x-"  # begins a role that TTML does not define
_REGION = {"origin": "10% 10%", "extent": "80% 80%", "displayAlign": "after", "textAlign": "center"}
_STYLE = {
    "color": "white",
    "backgroundColor": "black",
    "fontFamily": "proportionalSansSerif",
    "fontSize": "80%",
}
_OFFSET_TIME = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s|f|t)")
_FRAME_TIME = re.compile(r"(\d+):(\d\d):(\d\d)[:;](\d+)(?:\.\d+)?")


def write(transcript: Transcript, options: WriteOptions) -> bytes:
    cues = lay_out(transcript, options)
    commonest = Counter(cue.language for cue in cues).most_common(1)
    language = one_line(commonest[0][0] or "") if commonest else ""
    root = etree.Element(f"{_TT}tt", {XML_LANG: language, f"{_TTP}timeBase": "media"}, nsmap=_NAMESPACES)
    if rate := options.subtitles.frame_rate:
        root.set(f"{_TTP}frameRate", str(round(rate)))
        root.set(f"{_TTP}frameRateMultiplier", "{} {}".format(*(rate / round(rate)).as_integer_ratio()))
    agents = _add_head(root, cues)
    division = add(add(root, f"{_TT}body", {"region": "bottom"}), f"{_TT}div")
    for cue in cues:
        roles = filter(None, ("mismatch" if cue.mismatch else None, decoded_mark(cue)))
        attributes = {
            "begin": clock_time(cue.start),
            "end": clock_time(cue.end),
            XML_LANG: cue.language or "",
            f"{_TTM}agent": agents.get(cue.speaker or ""),
            f"{_TTM}role": " ".join(_OWN_ROLE + role for role in roles) or None,
        }
        _add_text(add(division, f"{_TT}p", attributes), cue)
    return serialised(root)


def _add_text(paragraph: Element, cue: Segment) -> None:
    if has_switches(cue):  # a switch is a span with a language inside another
        paragraph = etree.SubElement(paragraph, f"{_TT}span", {XML_LANG: one_line(cue.language or "")})
    for run in runs_of(cue):
        slant = {f"{_TTS}fontStyle": "italic"} if run.italic else {}
        language = {XML_LANG: run.switch} if run.switch else {}
        span = etree.SubElement(paragraph, f"{_TT}span", {"style": "cue", **slant, **language})
        span.text, *more = run.text.split("\n")
        for line in more:
            etree.SubElement(span, f"{_TT}br").tail = line


def _add_head(root: Element, cues: Sequence[Segment]) -> dict[str, str]:
    """Returns each speaker's identifier."""
    head = add(root, f"{_TT}head")
    names = dict.fromkeys(cue.speaker for cue in cues if cue.speaker)
    agents = {name: f"speaker{number}" for number, name in enumerate(names, 1)}
    metadata = add(head, f"{_TT}metadata")
    for name, identifier in agents.items():
        agent = add(metadata, f"{_TTM}agent", {_XML_ID: identifier, "type": "person"})
        add(agent, f"{_TTM}name", {"type": "full"}).text = one_line(name)
    for group, tag, identifier, style in (
        ("styling", "style", "cue", _STYLE),
        ("layout", "region", "bottom", _REGION),
    ):
        attributes: dict[str, str | None] = {_TTS + name: value for name, value in style.items()}
        add(add(head, _TT + group), _TT + tag, {_XML_ID: identifier, **attributes})
    return agents


def _attributes(element: Element) -> dict[str, str]:
    """By local name, since the drafts that were called DFXP have other namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


@dataclass(frozen=True, slots=True)
class _Scope:
    """What an element hands down to its children."""

    start: float
    end: float | None
    run: Run
    keeps_lines: bool = False


class _Reader:
    def __init__(self, source: Source, root: Element) -> None:
        self._source = source
        self._agents = {
            _attributes(agent).get("id"): one_line(agent.findtext("{*}name") or "")
            for agent in root.iter("{*}agent")
        }
        styles = map(_attributes, root.iter("{*}style"))
        self._slants = {style.get("id"): style["fontStyle"] for style in styles if "fontStyle" in style}
        parameters = _attributes(root)
        # With the SMPTE time base, a time is a frame's label; otherwise its frames are parts of a second.
        self._labels = parameters.get("timeBase") == "smpte"
        self._drop_frame = parameters.get("dropMode") == "dropNTSC"
        with source.at(root.sourceline):
            rates = [parameters.get("frameRate", "30"), *parameters.get("frameRateMultiplier", "1 1").split()]
            if len(rates) != 3 or not all(re.fullmatch(r"[1-9]\d{0,9}", rate) for rate in rates):
                raise ValueError("the frame rate and its multiplier must be whole numbers above zero")
            self._rate = Fraction(int(rates[0]) * int(rates[1]), int(rates[2]))
            ticks = float(parameters.get("tickRate", self._rate if "frameRate" in parameters else 1))
            if not ticks > 0:
                raise ValueError("the tick rate must be above zero")
        self._units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": float(1 / self._rate), "t": 1 / ticks}

    def _seconds(self, text: str) -> float:
        if offset := _OFFSET_TIME.fullmatch(text.strip()):
            return check_time(float(offset[1]) * self._units[offset[2]])
        if label := _FRAME_TIME.fullmatch(text.strip()):
            whole, frames = round(parse_time(":".join(label.groups()[:3]))), int(label[4])
            if self._labels:
                return float(frame_number(whole, frames, self._rate, self._drop_frame) / self._rate)
            return whole + check_time(float(label[4]) / self._rate)
        return parse_time(text)

    def scope(self, element: Element, outer: _Scope) -> _Scope:
        given, run = _attributes(element), outer.run
        with self._source.at(element.sourceline):
            start = outer.start + self._seconds(given.get("begin", "0s"))
            ends = [
                origin + self._seconds(given[name])
                for name, origin in (("end", outer.start), ("dur", start))
                if name in given
            ]
            if "lang" in given:
                language = parse_language(given["lang"])
                nested = any("lang" in _attributes(span) for span in element.iterancestors("{*}span"))
                run = replace(run, switch=language) if nested else replace(run, language=language)
            if roles := [role.removeprefix(_OWN_ROLE) for role in given.get("role", "").split()]:
                mismatch = run.mismatch or "mismatch" in roles
                run = replace(run, mismatch=mismatch, decoded_as=decoded_in(roles) or run.decoded_as)
        if given.get("agent", "").strip():
            agent = given["agent"].split()[0]
            run = replace(run, speaker=self._agents.get(agent) or agent)
        for slant in (*map(self._slants.get, given.get("style", "").split()), given.get("fontStyle")):
            run = replace(run, italic=slant != "normal") if slant else run
        if outer.end is not None and outer.end > start:
            ends.append(outer.end)
        keeps_lines = given["space"] == "preserve" if "space" in given else outer.keeps_lines
        return _Scope(round(start, 6), round(min(ends), 6) if ends else None, run, keeps_lines)

    def segments(self, container: Element, outer: _Scope) -> Iterator[Segment]:
        in_sequence = _attributes(container).get("timeContainer") == "seq"
        for child in container.iterchildren("{*}body", "{*}div", "{*}p"):
            scope = self.scope(child, outer)
            found = list(self._cue(child, scope) if local_name(child) == "p" else self.segments(child, scope))
            yield from found
            if in_sequence:
                outer = replace(
                    outer, start=scope.end or max((each.end for each in found), default=outer.start)
                )

    def _cue(self, paragraph: Element, scope: _Scope) -> list[Segment]:
        parts = list(self._parts(paragraph, scope))
        worded = [part for part in parts if part.run.text.strip()]
        if not worded:
            return []
        with self._source.at(paragraph.sourceline):
            ends = [part.end for part in worded if part.end is not None]
            if not ends:
                raise ValueError("the cue has no end time")
            return cue_segments(min(part.start for part in worded), max(ends), (part.run for part in parts))

    def _parts(self, element: Element, scope: _Scope) -> Iterator[_Scope]:
        def part(text: str | None) -> _Scope:
            text = text or ""
            return replace(
                scope, run=replace(scope.run, text=text if scope.keeps_lines else text.replace("\n", " "))
            )

        yield part(element.text)
        for child in element:
            if local_name(child) == "br":
                yield replace(scope, run=replace(scope.run, text="\n"))
            elif local_name(child) == "span" and _attributes(child).get("ruby") not in ("text", "delimiter"):
                yield from self._parts(child, self.scope(child, scope))
            yield part(child.tail)


def read(source: Source) -> Transcript:
    root = parse(source, "tt", "TTML")
    reader = _Reader(source, root)
    return Transcript(
        tuple(reader.segments(root, reader.scope(root, _Scope(0.0, None, Run(""))))), laid_out=True
    )
