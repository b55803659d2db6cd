"""ELAN's annotation format, EAF."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count, pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from lxml import etree

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.source import Source, parse_language
from diglot.formats.tiers import ATTRIBUTES, Interval, Lane, Tier, lanes_of, segments_of, tier_named
from diglot.formats.timecode import milliseconds, parse_time
from diglot.formats.xml_tree import Element, add, parse, required, serialised
from diglot.transcript import Segment, Transcript, Word

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd"
}
_TYPES = {"text": None, "words": "Included_In", "attribute": "Symbolic_Association"}  # and their constraints


class _Writer:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._order = add(root, "TIME_ORDER")
        self._numbers = count(1)
        self._slots: list[tuple[int, Element, str]] = []

    def _tier(self, lane: Lane, role: str) -> Element:
        attributes = {
            "TIER_ID": lane.tier_name(role),
            "LINGUISTIC_TYPE_REF": "attribute" if role in ATTRIBUTES else role if role in _TYPES else "words",
            "PARTICIPANT": lane.speaker,
            "PARENT_REF": None if role == "text" else lane.tier_name("text"),
        }
        return add(self._root, "TIER", attributes)

    def _annotation(self, tier: Element, tag: str, value: str) -> Element:
        annotation = etree.SubElement(add(tier, "ANNOTATION"), tag, ANNOTATION_ID=f"a{next(self._numbers)}")
        etree.SubElement(annotation, "ANNOTATION_VALUE").text = value
        return annotation

    def _aligned(self, tier: Element, span: Segment | Word) -> str:
        annotation = self._annotation(tier, "ALIGNABLE_ANNOTATION", span.text)
        self._slots.append((milliseconds(span.start), annotation, "TIME_SLOT_REF1"))
        self._slots.append((milliseconds(span.end), annotation, "TIME_SLOT_REF2"))
        return required(annotation, "ANNOTATION_ID")

    def add_lane(self, lane: Lane) -> None:
        text = self._tier(lane, "text")
        identifiers = [self._aligned(text, segment) for segment in lane.segments]
        for role, words in lane.word_tiers():
            tier = self._tier(lane, role)
            for word in words:
                self._aligned(tier, word)
        for attribute in ATTRIBUTES:
            if labels := lane.labels(attribute):
                tier = self._tier(lane, attribute)
                for index, label in labels:
                    self._annotation(tier, "REF_ANNOTATION", label).set("ANNOTATION_REF", identifiers[index])

    def finish(self, header: Element) -> None:
        add(header, "PROPERTY", {"NAME": "lastUsedAnnotationId"}).text = str(next(self._numbers) - 1)
        for number, (time, annotation, end) in enumerate(sorted(self._slots, key=lambda slot: slot[0]), 1):
            etree.SubElement(
                self._order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time)
            ).tail = "\n"
            annotation.set(end, f"ts{number}")
        for name, constraint in _TYPES.items():
            alignable = "false" if name == "attribute" else "true"
            add(
                self._root,
                "LINGUISTIC_TYPE",
                {"LINGUISTIC_TYPE_ID": name, "TIME_ALIGNABLE": alignable, "CONSTRAINTS": constraint},
            )
        for constraint in filter(None, _TYPES.values()):
            add(
                self._root,
                "CONSTRAINT",
                {"STEREOTYPE": constraint, "DESCRIPTION": constraint.replace("_", " ")},
            )


def write(transcript: Transcript, options: WriteOptions) -> bytes:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    root = etree.Element(
        "ANNOTATION_DOCUMENT", {"AUTHOR": "", "DATE": now, "FORMAT": "2.8", "VERSION": "2.8", **_SCHEMA}
    )
    header = add(root, "HEADER", {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"})
    if transcript.audio and (audio := Path(transcript.audio.encode(errors="replace").decode())).suffix:
        media: dict[str, str | None] = {
            "MEDIA_URL": audio.absolute().as_uri(),
            "RELATIVE_MEDIA_URL": f"./{quote(audio.name)}",
            "MIME_TYPE": mimetypes.guess_type(audio.name)[0] or "unknown",
        }
        add(header, "MEDIA_DESCRIPTOR", media)
    writer = _Writer(root)
    for lane in lanes_of(transcript):
        writer.add_lane(lane)
    writer.finish(header)
    return serialised(root)


class _Reader:
    def __init__(self, source: Source, root: Element) -> None:
        self._source = source
        self._tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
        self._times: dict[str, float | None] = {}
        self._spans: dict[str, tuple[float, float]] = {}
        # ELAN's clock starts at this point of the recording.
        media = root.find("HEADER/MEDIA_DESCRIPTOR")
        origin_s = 0.0 if media is None else self._time(media, "TIME_ORIGIN") or 0.0
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT"):
            time = self._time(slot, "TIME_VALUE")
            self._times[slot.get("TIME_SLOT_ID", "")] = None if time is None else round(origin_s + time, 3)

    def _time(self, element: Element, attribute: str) -> float | None:
        value = element.get(attribute)
        try:
            return None if value is None else parse_time(f"{value.strip()}e-3")
        except ValueError as error:
            raise self._source.error(
                element.sourceline, f"{value!r} is not a time in milliseconds"
            ) from error

    def _ancestors(self, tier: Element) -> list[Element]:
        """The tier, its parent, and so on."""
        chain = [tier]
        while (name := chain[-1].get("PARENT_REF")) is not None:
            if name not in self._tiers or len(chain) > len(self._tiers):
                raise self._source.error(
                    tier.sourceline, f"the parent tier {name!r} is missing or its own descendant"
                )
            chain.append(self._tiers[name])
        return chain

    def _align(self, annotations: list[Element]) -> None:
        """Find their spans. Slots with no time of their own are spread evenly, as ELAN shows them."""
        slots = []
        for annotation in annotations:
            for slot in (annotation.get("TIME_SLOT_REF1", ""), annotation.get("TIME_SLOT_REF2", "")):
                if slot not in self._times:
                    raise self._source.error(annotation.sourceline, f"there is no time slot {slot!r}")
                slots.append(slot)
        ordered = list(dict.fromkeys(slots))
        known = [
            (index, time) for index, slot in enumerate(ordered) if (time := self._times[slot]) is not None
        ]
        for (first, start), (last, end) in pairwise(known):
            for index in range(first + 1, last):
                self._times[ordered[index]] = start + (end - start) * (index - first) / (last - first)
        for annotation, begins, ends in zip(annotations, slots[::2], slots[1::2], strict=True):
            since, until = self._times[begins], self._times[ends]
            if since is None or until is None or until < since:
                raise self._source.error(
                    annotation.sourceline, "the annotation has no times, or ends before it starts"
                )
            self._spans[annotation.get("ANNOTATION_ID", "")] = since, until

    def _intervals(self, tier: Element) -> list[Interval]:
        self._align(tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION"))
        intervals = []
        for annotation in tier.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            identifier = annotation.get("ANNOTATION_ID", "")
            parent = annotation.get("ANNOTATION_REF", identifier)
            if parent not in self._spans:
                raise self._source.error(
                    annotation.sourceline, f"there is no annotation {parent!r} to refer to"
                )
            self._spans[identifier] = self._spans[parent]
            label = one_line(annotation.findtext("ANNOTATION_VALUE") or "")
            intervals.append(Interval(*self._spans[identifier], label, annotation.sourceline or 0))
        return intervals

    def tiers(self) -> Iterator[Tier]:
        for chain in sorted(map(self._ancestors, self._tiers.values()), key=len):  # parents first
            element = chain[0]
            tier, top = (tier_named(each.get("TIER_ID", "")) for each in (element, chain[-1]))
            untimed_words = tier.role == "words" and element.find("ANNOTATION/REF_ANNOTATION") is not None
            # What hangs from a tier of text is a gloss, a translation or the like, unless its name says more.
            gloss = len(chain) > 1 and (tier.role is None or (tier.role == "text" and top.role != "speech"))
            if untimed_words or gloss:
                tier = replace(tier, role="other")
            with suppress(ValueError):  # ELAN allows any identifier for a language
                tier = replace(tier, language=parse_language(element.get("LANG_REF")))
            speaker = one_line(chain[-1].get("PARTICIPANT", "")) or top.speaker
            yield replace(
                tier,
                speaker=speaker,
                lane=top.lane,
                intervals=self._intervals(element),
                line=element.sourceline or 0,
            )


def _audio(source: Source, root: Element) -> str | None:
    """The recording where the file says it is, or else beside the file, as ELAN looks for it."""
    media = root.find("HEADER/MEDIA_DESCRIPTOR")
    if media is None:
        return None
    absolute = unquote(media.get("MEDIA_URL", "")).removeprefix("file://")
    beside = source.path.parent / unquote(media.get("RELATIVE_MEDIA_URL", ""))
    with suppress(OSError, ValueError):
        if not Path(absolute).is_file() and beside.is_file():
            return str(beside)
    return absolute or None


def read(source: Source) -> Transcript:
    root = parse(source, "ANNOTATION_DOCUMENT", "an ELAN file")
    segments = segments_of(source, list(_Reader(source, root).tiers()))
    return Transcript(tuple(segments), audio=_audio(source, root))
