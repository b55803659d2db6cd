"""SubRip, WebVTT and TTML: ours in other people's readers, and theirs in ours."""

import xml.etree.ElementTree as ElementTree
from fractions import Fraction

import pysubs2
import pytest
import ttconv.imsc.reader
import ttconv.model
import webvtt
from formats.samples import HOSTILE, SHOW, columns, transcript_of

from diglot.errors import FormatError
from diglot.formats import SubtitleOptions, WriteOptions, read_transcript
from diglot.transcript import Segment

CUES = columns(SHOW, "start", "end", "text")
TRAPS = transcript_of(*(Segment(10 * n, 10 * n + 5, text) for n, text in enumerate(HOSTILE)))


@pytest.mark.parametrize("name", ["srt", "vtt", "ttml"])
def test_pysubs2_reads_ours(saved, name):
    events = pysubs2.load(str(saved(SHOW, name)))

    assert [(event.start / 1000, event.end / 1000, event.plaintext) for event in events] == CUES


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_ffmpeg_takes_no_text_for_markup(saved, tool, name):
    converted = tool("ffmpeg", "-v", "error", "-i", saved(TRAPS, name), "-f", "ass", "-")

    shown = [line.split(",", 9)[9] for line in converted.splitlines() if line.startswith("Dialogue")]

    # In ASS, backslashes and braces need escapes of their own, and these differ between ffmpeg's versions.
    def visible(text):
        return "".join(character for character in text if character not in "\u2060\\{}")

    assert list(map(visible, shown)) == list(map(visible, HOSTILE))


@pytest.mark.parametrize(("name", "muxer"), [("srt", "srt"), ("vtt", "webvtt"), ("ttml", "ttml")])
def test_we_read_ffmpeg_s(saved, parsed, tool, name, muxer):
    converted = tool("ffmpeg", "-v", "error", "-i", saved(SHOW, "srt"), "-f", muxer, "-")

    assert columns(parsed(name, converted), "start", "end", "text") == CUES


def test_webvtt_py_finds_voices_languages_and_text(saved):
    captions = webvtt.read(saved(SHOW, "vtt"))

    assert [caption.voice for caption in captions] == ["Uxía Souto", "Marta", "Uxía Souto"]
    assert "<lang es>" in captions[1].raw_text
    assert [caption.text for caption in webvtt.read(saved(TRAPS, "vtt"))] == HOSTILE


def test_ttconv_finds_times_languages_and_text(saved, caplog):
    def paragraphs(transcript, *options):
        document = ttconv.imsc.reader.to_model(ElementTree.parse(saved(transcript, "ttml", *options)))
        for p in document.get_body().first_child():
            text = "".join(
                node.get_text() for node in p.dfs_iterator() if isinstance(node, ttconv.model.Text)
            )
            yield float(p.get_begin() or 0), float(p.get_end()), text, p.get_lang()

    assert list(paragraphs(SHOW)) == columns(SHOW, "start", "end", "text", "language")
    assert [text for _, _, text, _ in paragraphs(TRAPS)] == HOSTILE
    ntsc = WriteOptions(SubtitleOptions(frame_rate=Fraction(30000, 1001)))
    assert next(paragraphs(SHOW, ntsc))[:2] == (1.001, 3.003)  # frames 30 and 90
    assert not [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")]


def test_a_subtitler_s_srt_becomes_the_same_webvtt(parsed, saved):
    theirs = "1\n00:00:01,000 --> 00:00:01,400\n- Vés?\n- Vou.\n\n2\n00:00:01,400 --> 00:00:11,000\n42\n\n"

    ours = saved(read_transcript(saved(parsed("srt", theirs), "json")), "vtt").read_text()

    assert (
        ours
        == "WEBVTT\n\n00:00:01.000 --> 00:00:01.400\n- Vés?\n- Vou.\n\n00:00:01.400 --> 00:00:11.000\n42\n\n"
    )


def test_italics_survive_every_subtitle_format_and_new_lines(parsed, saved):
    read = parsed("srt", "1\n00:00:01,000 --> 00:00:05,000\nShe read <i>War\nand Peace</i>, twice.\n")
    for name in ("vtt", "ttml", "json"):
        read = read_transcript(saved(read, name))

    narrow = saved(read, "srt", WriteOptions(SubtitleOptions(line_length=12, max_lines=1))).read_text()

    assert "She read <i>War\nand Peace</i>, twice." in saved(read, "srt").read_text()
    assert narrow.splitlines()[2::4] == ["She read <i>War</i>", "<i>and Peace</i>,", "twice."]


def test_srt_as_found_in_the_wild(parsed):
    content = (
        "My film\n\n7\n0:00:01.5 --> 0:00:02,25 X1:10 X2:20\n{\\an8}<I>One</I> <font color=red>two</font>\n"
        "8\n00:00:03,000->00:00:04,000\n1 < 2\n\n\n00:00:05,000 --> 00:00:06,000\n1984\n"
    )

    assert columns(parsed("srt", content), "start", "end", "text") == [
        (1.5, 2.25, "One two"),
        (3, 4, "1 < 2"),
        (5, 6, "1984"),
    ]


def test_webvtt_with_notes_voices_and_ruby(parsed):
    content = """WEBVTT - a title
Language: gl

STYLE
::cue { color: red }

NOTE 00:00:09.000 is wrong

intro
00:01.000 --> 00:03.000 line:0
<v.loud Ana>Ola <00:01.500><c.red>ti</c>
<v Li><lang zh><ruby>漢<rt>han</rt></ruby>字&amp;漢字!</lang>

00:04.000 --> 00:05.000
un <lang en>mail</lang> novo
"""
    assert columns(parsed("vtt", content), "start", "end", "text", "speaker", "language") == [
        (1, 2, "Ola ti", "Ana", "gl"),
        (2, 3, "漢字&漢字!", "Li", "zh"),
        (4, 5, "un mail novo", None, "gl"),
    ]


def ttml(body, parameters=""):
    namespaces = 'xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="http://www.w3.org/ns/ttml#parameter"'
    return f'<tt {namespaces} xml:lang="gl" {parameters}>\n<body>\n{body}</body></tt>'


@pytest.mark.parametrize(
    ("body", "parameters", "span"),
    [
        ('<div begin="10s"><p begin="500ms" dur="0.5m">a\n  b<br/>c</p></div>', "", (10.5, 40.5)),
        ('<p begin="00:00:01:05" end="50f">a b<br/>c</p>', 'ttp:frameRate="25"', (1.2, 2)),
        ('<p begin="15t" end="30t">a b<br/>c</p>', 'ttp:tickRate="10"', (1.5, 3)),
        ('<p><span begin="1s" end="2s">a b</span><br/><span begin="2s" end="3s">c</span></p>', "", (1, 3)),
        (
            '<div timeContainer="seq"><p dur="2s"/><p dur="1s" xml:space="preserve">a b\nc</p></div>',
            "",
            (2, 3),
        ),
        (
            '<p begin="00:00:01:00" end="00:10:00:00">a b<br/>c</p>',
            'ttp:timeBase="smpte" ttp:frameRateMultiplier="1000 1001" ttp:dropMode="dropNTSC"',
            (1.001, 599.9994),  # frames 30 and 17,982
        ),
    ],
)
def test_ttml_times(parsed, body, parameters, span):
    assert parsed("ttml", ttml(body, parameters)).segments == (Segment(*span, "a b\nc", "gl"),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "srt",
            "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:0x,000 --> 00:00:04,000\nb",
            "6: cannot read",
        ),
        (
            "srt",
            "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\nO0:00:03,000 --> 00:00:04,000\nb",
            "6: cannot read",
        ),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:03,000 00:00:04,000\nb", "6: cannot read"),
        ("srt", "1\n00:00:03,000 --> 00:00:02,000\na", "2: the cue ends at 2 s, before"),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nsoon --> later\nb", "6: cannot read"),
        ("ttml", ttml('<p begin="1s">a</p>'), "3: the cue has no end"),
        ("ttml", ttml('<p begin="1s" end="2s">a & b</p>'), "3: not well-formed"),
        ("ttml", "\n<html/>", "2: not TTML"),
    ],
)
def test_errors_name_the_line(parsed, name, content, message):
    with pytest.raises(FormatError, match=f"given.{name}:{message}"):
        parsed(name, content)
