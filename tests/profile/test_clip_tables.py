import pytest

from diglot import DataError, FormatError
from diglot.adaptation.languages import adapt_languages
from diglot.formats.clips import read_clips


@pytest.fixture
def folder(tmp_path):
    for name in ("gl/a b.wav", "es/c.wav"):
        (tmp_path / "clips" / name).parent.mkdir(parents=True)
        (tmp_path / "clips" / name).write_bytes(b"not audio")
    return tmp_path


def table(folder, content):
    (folder / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "table.csv"


def listed(source, root):
    return sorted(
        (clip.path.relative_to(root).as_posix(), clip.language) for clip in read_clips(source, ["language"])
    )


@pytest.mark.parametrize(
    "content",
    [
        "path,language\nclips/gl/a b.wav,gl\nclips/es/c.wav,es",
        "\ufeffPath;Notes;LANGUAGE\r\nclips\\gl\\a b.wav;x, y;GL\r\n;;\r\nclips/es/c.wav;;Spanish\r\n",
        'Our clips, May\n\nlanguage\tpath\ttext\ngl \tclips/gl/a b.wav\t"Ola\nspa\tclips/es/c.wav\t\n\n',
        'sep=;\n"path";"language"\n"clips/gl/a b.wav";"gl"\n"clips/es/c.wav";"es"\n',
        "path\tlanguage\nclips/gl/a b.wav\tgl\nclips/es/c.wav\tes\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(folder, content):
    assert listed(table(folder, content), folder) == [("clips/es/c.wav", "es"), ("clips/gl/a b.wav", "gl")]


def test_a_folder_for_each_language(folder):
    assert listed(folder / "clips", folder) == [("clips/es/c.wav", "es"), ("clips/gl/a b.wav", "gl")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path,language\nclips/es/c.wav,es\n\nclips/d.wav,es", r"table\.csv:4: no such file: .*d\.wav"),
        ("path,language\nclips/es/c.wav,", r"table\.csv:2: the row has no language"),
        ("path,language\nclips/es/c.wav,Spansh", r"table\.csv:2: unknown language .*Spanish"),
        ("file,tongue\nclips/es/c.wav,es", "no header row with the columns path, language"),
        ("path,language\n", "lists no clips"),
        ("path,language\nclips/es/c.wav,es\nclips/gl/a b.wav,es", "all the clips are Spanish"),
        ("path,language\nclips/es/c.wav,es\nclips/gl/a b.wav,gl", r"too few clips: Spanish \(es\) has 1"),
        ("path,language\nclips/es/c.wav,es\nclips/es/c.wav,gl", r"table\.csv:3: .* is gl here but es before"),
    ],
)
def test_a_bad_table_is_refused_before_a_model_is_fetched(folder, content, cause):
    with pytest.raises((DataError, FormatError), match=cause):
        adapt_languages(table(folder, content), folder / "profile", model="no/such-model")
    assert not (folder / "profile").exists()


def test_a_file_that_is_no_audio_is_named_with_its_row(folder):
    for index in range(10):
        (folder / f"{index}.wav").write_bytes(b"not audio")
    rows = "".join(f"{index}.wav,{'gl' if index < 5 else 'es'}\n" for index in range(10))

    with pytest.raises(DataError, match=r"table\.csv:2: .*0\.wav"):
        adapt_languages(table(folder, "path,language\n" + rows), folder / "profile", model="no/such-model")
