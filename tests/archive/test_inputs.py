import fsspec
import pytest
from archive.fakes import job, record, tree

from diglot.archive import find_inputs
from diglot.errors import DiglotError


def names(*locations):
    return [recording.name for recording in find_inputs(locations).recordings]


@pytest.mark.parametrize(
    "content",
    [
        b"path\n2024/a.wav\n2024/b c.wav\n",
        b'\xef\xbb\xbfMay\r\n\r\nID;"PATH";Note\r\n1;2024\\a.wav;\r\n;;\r\n2;"2024/b c.wav";"x;y"\r\n',
        "language\tPath \ngl\t./2024/a.wav\nes\t2024/b c.wav\ngl\t2024/a.wav".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_it_keeps_the_layout(tmp_path, content):
    (tmp_path / "calls.CSV").write_bytes(content)

    inputs = find_inputs([tmp_path / "calls.CSV"])

    assert [(each.location, each.name) for each in inputs.recordings] == [
        (str(tmp_path / f"{name}.wav"), name) for name in ("2024/a", "2024/b c")
    ]


def test_rows_outside_the_table_s_folder_stay_inside_the_output(tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/t.tsv").write_text(f"path\n../x/a.wav\n{tmp_path}/y/z/b.wav\nc.wav\n")

    assert names(tmp_path / "lists/t.tsv") == ["x/a", "y/z/b", "c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,language\na.wav,gl\n", "t.csv:1: no header row with the column path"),
        ("path,language\na.wav,gl\n,es\n", "t.csv:3: the row has no path"),
        ("path\n", "t.csv: lists no recordings"),
    ],
)
def test_a_table_that_will_not_do_says_why(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)

    with pytest.raises(DiglotError, match=message):
        find_inputs([tmp_path / "t.csv"])


def test_a_missing_file_fails_with_its_row_and_stops_no_other(tmp_path):
    (tree(tmp_path, "a") / "t.csv").write_text("path\ngone.wav\na.wav\n")

    gone, there = job().run(tmp_path / "t.csv")

    assert gone.error.startswith(f"{tmp_path / 't.csv'}:2: {tmp_path / 'gone.wav'}: ")
    assert there.content.startswith(b"3244 ")  # 1,600 samples and a header


def test_only_a_lone_file_is_not_several(tmp_path):
    (tree(tmp_path, "in/a") / "t.csv").write_text("path\nin/a.wav\n")
    given = ([tmp_path / "in/a.wav"] * 2, ["-"], [tmp_path / "in"], [tmp_path / "t.csv"], ["a.wav", "b.wav"])

    assert [find_inputs(each).several for each in given] == [False, False, True, True, True]


def test_inputs_results_and_tables_go_through_fsspec(tmp_path):
    store, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    sound = record(tmp_path / "a.wav").read_bytes()
    store.pipe({f"{root}/in/{name}": sound for name in ("a.wav", "x/a.wav", ".hidden/b.wav", "notes.pdf")})
    store.pipe({f"{root}/in/bad.wav": b"", f"{root}/lists/t.csv": b"path\n../in/x/a.wav\n../in/gone.wav\n"})
    remote = job(f"{root}/out", summary=f"{root}/summary.csv")

    first = remote.run(f"{root}/in")
    store.pipe(f"{root}/in/a.wav", sound + b"  ")
    second = remote.run(f"{root}/in")

    assert [each.output or each.error for each in first] == [
        f"{root}/out/a.txt",
        f"{root}/in/bad.wav: the file is empty",
        f"{root}/out/x/a.txt",
    ]
    assert [each.skipped for each in second] == [False, False, True]
    assert store.cat(f"{root}/out/a.txt").startswith(b"3246 ")
    assert store.cat(f"{root}/summary.csv").count(b",done,") == 2
    assert not [name for name in store.find(root) if name.endswith(".part")]
    assert [each.error for each in job().run(f"{root}/lists/t.csv")] == [
        None,
        f"{root}/lists/t.csv:3: {root}/in/gone.wav: no such file",
    ]


def test_an_unknown_protocol_and_an_empty_folder_are_failures(tmp_path):
    unknown, empty = job().run(["nowhere://calls", tmp_path.as_uri()])

    assert unknown.error.startswith("nowhere://calls: Protocol not known")
    assert "holds no audio" in empty.error
