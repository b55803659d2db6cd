import csv
import io

import pytest
from formats.samples import columns, transcript_of

from diglot.errors import FormatError
from diglot.formats import read_transcript, render
from diglot.transcript import Segment


@pytest.mark.parametrize(
    "content",
    [
        'start,end,language,text\n1.5,75.25,gl,"Ola, ti"\n',
        "Start;End;Language;Text\n1,5;75,25;GL;Ola, ti\n;;;\n",
        "sep=;\nstart;end;lang;text;;\n1,500;75,250;Galician;Ola, ti;;\n",
        "Tape 3, A\n\nText\tStart time (s)\tEnd time (s)\tNotes\tLanguage\nOla, ti\t1.5\t75.25\tx\tglg\n",
        'begin, duration, language, transcript\n00:00:01.500, 1:13.75, gl, "Ola, ti"\n',
        '"start"\t"end"\t"language"\t"text"\n1.5\t75.25\t"gl"\t"Ola, ti"\n',
        "start_ms|end_ms|language|text\n1500|75250|gl|Ola, ti\n",
    ],
)
def test_tables_as_people_save_them(parsed, content):
    assert parsed("csv", content).segments == (Segment(1.5, 75.25, "Ola, ti", "gl"),)


def test_quote_marks_in_an_unquoted_table_are_text(parsed):
    texts = ['"Stay," he said.', '"It opens', 'and closes."', '"Whole."']

    read = parsed("tsv", "start\tend\ttext\n" + "".join(f"{n}\t{n + 1}\t{t}\n" for n, t in enumerate(texts)))

    assert [segment.text for segment in read.segments] == texts


def test_a_spreadsheet_s_quoting_is_undone(parsed):
    assert columns(parsed("tsv", 'start\tend\ttext\n0\t1\t"Say ""no"""\n'), "text") == [('Say "no"',)]


def test_a_quoted_cell_may_hold_a_tab_or_a_line_break(parsed):
    assert columns(parsed("tsv", 'start\tend\ttext\n0\t1\t"a\tb\nc"\n'), "text") == [("a\tb\nc",)]


def test_excel_s_quoting_of_commas_is_undone(parsed):
    content = 'start\tend\ttext\n0\t1,5\t"a, b"\n2\t3\t"c, d"\n3\t4\te\n'

    assert columns(parsed("tsv", content), "text") == [("a, b",), ("c, d",), ("e",)]


def test_a_comment_is_passed_over_but_not_a_row_that_begins_like_one(parsed):
    assert columns(parsed("csv", "speaker,start,end\n# tape 2\n#1,0,1\n"), "speaker") == [("#1",)]


def test_the_shows_are_read_as_they_stand(corpus):
    paths = list(corpus.glob("shows/*.tsv"))
    assert paths
    for path in paths:
        rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
        for row in rows:  # a few sentences were quoted by a spreadsheet on their way into the corpus
            row[4] = next(csv.reader([row[4]]))[0] if '""' in row[4] else row[4]
        expected = [(float(start), float(end), *rest) for start, end, *rest in rows]
        assert columns(read_transcript(path), "start", "end", "speaker", "language", "text") == expected


def test_a_table_of_cuts_needs_no_text(parsed):
    assert parsed("csv", "start,end,language\n0,600,es\n600,900,\n").segments == (
        Segment(0, 600, "", "es"),
        Segment(600, 900, ""),
    )


def test_whisper_s_table_counts_milliseconds(parsed):
    assert columns(parsed("tsv", "start\tend\ttext\n500\t2000\tHello there.\n"), "start", "end") == [(0.5, 2)]
    assert columns(parsed("tsv", "start\tend\ttext\n500\t503\tHello there.\n"), "start", "end") == [
        (500, 503)
    ]


@pytest.mark.parametrize(("name", "separator"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", '"=1+1"'])
def test_a_spreadsheet_runs_no_cell(name, separator, formula):
    content = render(transcript_of(Segment(0, 1, formula, speaker=formula, topic=formula)), name)

    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)

    assert row["text"] == row["speaker"] == row["topic"] == f"'{formula.strip()}"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,1,a\n\n2,soon,b", "4: 'soon' is not a time"),
        ("3,2,a", "2: need 0 <= start <= end"),
        ("0,,a", "2: the row has no end time"),
        ("0,1,Ola, ti", "2: more cells than the header"),
        ('0,1,"a\n1,2,b', "2: a cell is badly quoted"),
        ('0.5,"1,234",a', "2: '1,234' is ambiguous"),
    ],
)
def test_errors_name_the_line(parsed, rows, message):
    with pytest.raises(FormatError, match=f"given.csv:{message}"):
        parsed("csv", f"start,end,text\n{rows}\n")
