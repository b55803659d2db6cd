"""Transcripts to test with, and strategies that make more."""

from hypothesis import strategies as st

from diglot.transcript import Segment, Transcript, Word

HOSTILE = [
    "<script>alert(1)</script>",
    "a --> b",
    "00:00:01,000 --> 00:00:02,000",
    "R&D &amp; &#65; ]]>",
    "=1+1",
    "'=1+1",
    "-3 +4 @me",
    '"quoted" he said',
    '"a ""b"" c"',
    "<i>not</i> <v Eve>",
    "{\\an8} a\\Nb {y:i}",
    "42",
    "NOTE this",
    "WEBVTT",
    ";; not a comment",
    "# 1; 2, 3 | 4",
    "item [2]: xmin = 3 ! no",
    "<o> { a / b } (uh)",
    "ignore_time_segment_in_scoring",
    "sil",
    "مرحبا بالعالم",
    "👩‍👩‍👧 é",
]
AWKWARD_NAMES = ["Ana María", "Ana_María", "ana maría", "<b>&'\"", "=cmd", "words", "text@Ana", "Ana - words"]
AWKWARD_NAMES += ["unknown", "speaker", "李四", "#1"]


def spoken(start, text, word_s=0.3, **fields):
    """A segment whose words follow each other without a pause."""
    times = [round(start + index * word_s, 3) for index in range(len(text.split()) + 1)]
    words = tuple(map(Word, times, times[1:], text.split()))
    return Segment(start, times[-1], text, words=words, **fields)


def transcript_of(*segments, **fields):
    return Transcript(segments, **fields)


SHOW = transcript_of(
    spoken(1.0, "Bos días, señora ministra.", 0.5, language="gl", speaker="Uxía Souto", topic="saúde"),
    spoken(3.5, "¿Qué tal están ustedes?", 0.5, language="es", speaker="Marta", topic="saúde"),
    spoken(6.0, "Moi ben, grazas.", 0.5, language="gl", speaker="Uxía Souto", topic="tempo"),
    audio="shows/bos días.wav",
    duration=9.0,
)

_LETTERS = st.characters(categories=("L", "N", "P", "S", "Mn"))
words = st.text(_LETTERS, min_size=1, max_size=8)
short_texts = st.sampled_from(HOSTILE) | st.lists(words, min_size=1, max_size=2).map(" ".join)
speakers = st.none() | st.sampled_from(AWKWARD_NAMES)
languages = st.sampled_from([None, "gl", "es", "zh-Hant"])


@st.composite
def transcripts(draw, texts=short_texts, overlapping=False):
    """Unless they may overlap, segments have time and room enough to be one cue each, unchanged."""
    segments, time = [], 0
    for _ in range(draw(st.integers(1, 5))):
        start = max(0, time + draw(st.integers(-3000, 1000) if overlapping else st.integers(100, 10**7)))
        time = start + draw(st.integers(0, 12000) if overlapping else st.integers(3000, 7000))
        fields = {"language": draw(languages), "speaker": draw(speakers), "mismatch": draw(st.booleans())}
        topic = draw(st.none() | st.sampled_from(HOSTILE))
        segments.append(Segment(start / 1000, time / 1000, draw(texts), topic=topic, **fields))
    return Transcript(tuple(sorted(segments, key=lambda segment: segment.start)))


def columns(transcript, *names):
    return [tuple(getattr(segment, name) for name in names) for segment in transcript.segments]
