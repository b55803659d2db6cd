import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from speech import diglot

from diglot import ProfileError
from diglot.pipeline.models import Models
from diglot.profile import open_profile, undo, updating
from diglot.profile.changing import UNDO_STEPS

# Dies, with no clean-up, just before its n-th operation on the profile's files.
KILLED_UPDATE = """
import os, sys
from diglot.profile import updating
folder, left = sys.argv[1], int(sys.argv[2])
def hook(event, arguments):
    global left
    if event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir") and (left := left - 1) == 0:
        os._exit(9)
sys.addaudithook(hook)
with updating(folder, "tiny", "w", "new") as update:
    part = update.stage("text", 1, {})
    for name in ("a.json", "b.json"):
        (part / name).write_text("new")
"""


def write(folder, content, part="text", version=1):
    with updating(folder, "tiny", "w", f"wrote {content}") as update:
        staged = update.stage(part, version, {"holds": content})
        for name in ("a.json", "b.json"):
            (staged / name).write_text(content)


def content_of(folder, part="text"):
    return "+".join(sorted({path.read_text() for path in open_profile(folder).part(part, 1).iterdir()}))


def test_an_update_replaces_one_part_and_undo_restores_it(tmp_path):
    write(tmp_path, "old")
    write(tmp_path, "other", part="voices")
    write(tmp_path, "new")
    assert (content_of(tmp_path), content_of(tmp_path, "voices")) == ("new", "other")

    assert undo(tmp_path) == "wrote new"
    assert (content_of(tmp_path), content_of(tmp_path, "voices")) == ("old", "other")


def test_only_the_last_changes_are_kept(tmp_path):
    for number in range(9):
        write(tmp_path, str(number))
    assert len(list((tmp_path / "parts").iterdir())) == UNDO_STEPS + 1

    for _ in range(UNDO_STEPS):
        undo(tmp_path)
    assert content_of(tmp_path) == str(8 - UNDO_STEPS)
    with pytest.raises(ProfileError, match="nothing to undo"):
        undo(tmp_path)


def test_a_kill_at_any_moment_leaves_the_old_profile_or_the_new(tmp_path):
    for _ in range(UNDO_STEPS + 1):  # so that the update has a part to remove, too
        write(tmp_path / "start", "old")
    seen = []
    for step in range(1, 99):
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(step))
        killed = subprocess.run([sys.executable, "-c", KILLED_UPDATE, folder, str(step)]).returncode == 9
        seen.append(content_of(folder))
        write(folder, "next")
        assert len(list((folder / "parts").iterdir())) == UNDO_STEPS + 1
        if not killed:
            break

    assert seen == ["old"] * seen.count("old") + ["new"] * seen.count("new")
    assert min(seen.count("old"), seen.count("new")) > 3


def test_a_failed_update_changes_nothing(tmp_path):
    write(tmp_path, "old")
    with pytest.raises(KeyboardInterrupt), updating(tmp_path, "tiny", "w", "") as update:
        update.stage("text", 1, {})
        raise KeyboardInterrupt

    assert content_of(tmp_path) == "old"
    assert len(list((tmp_path / "parts").iterdir())) == 1


def test_updates_at_once_lose_none(tmp_path):
    parts = ["languages", "text", "voices"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda part: write(tmp_path, part, part), parts))

    assert [content_of(tmp_path, part) for part in parts] == parts


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (
            lambda folder: next(folder.glob("parts/*/a.json")).write_text("olf"),
            r"damaged .*a\.json has changed",
        ),
        (lambda folder: next(folder.glob("parts/*/b.json")).unlink(), r"damaged .*b\.json is missing"),
        (lambda folder: (folder / "profile.json").write_text('{"version": 1, "mod'), "damaged"),
        (lambda folder: (folder / "profile.json").write_bytes(b"\xff\xfe"), "damaged"),
        (lambda folder: (folder / "profile.json").write_text('{"version": 2}'), "newer version"),
        (lambda folder: write(folder, "new", version=2), "newer version"),
        (lambda folder: shutil.rmtree(folder), "no profile there"),
    ],
)
def test_a_harmed_profile_is_refused_with_the_cause(tmp_path, harm, cause):
    write(tmp_path, "old")
    harm(tmp_path)

    with pytest.raises(ProfileError, match=cause):
        content_of(tmp_path)


def test_a_folder_of_other_things_does_not_become_a_profile(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")

    with pytest.raises(ProfileError, match="not a profile"):
        write(tmp_path, "new")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_profile_belongs_to_its_weights_wherever_they_lie(tmp_path, tiny):
    with Models("tiny").updating(tmp_path / "profile", "test"):
        pass
    copy = shutil.copytree(tiny.checkpoint.folder, tmp_path / "copy")

    assert Models(profile=tmp_path / "profile").name == "tiny"
    assert Models(copy, tmp_path / "profile").profile.model == "tiny"
    with pytest.raises(ProfileError, match="fitted to tiny, not base"):
        Models("base", tmp_path / "profile")


def test_the_command_shows_and_undoes(tmp_path):
    write(tmp_path, "old")
    write(tmp_path, "new")

    assert "text:\n  holds: new\n" in diglot("profile", "show", tmp_path).stdout
    assert diglot("profile", "undo", tmp_path).stdout == "Undone: wrote new\n"
    assert json.loads(diglot("profile", "show", tmp_path, "--format", "json").stdout)["text"] == {
        "holds": "old"
    }
