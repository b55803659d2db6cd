"""The page's jobs and corrections: rows in SQLite, and a folder of sound for each job.

A turn's row never changes. An edit retires some and adds others, so it can be undone, and a page that
still shows a retired turn cannot overwrite what took its place.
"""

import re
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from diglot.errors import OptionError
from diglot.files import write_atomically
from diglot.server.corrections import Turn
from diglot.server.errors import ApiError
from diglot.transcript import Segment, Transcript

Status = Literal["queued", "running", "recording", "done", "failed"]

_VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, job BLOB NOT NULL, edits INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    start REAL NOT NULL,
    segment BLOB NOT NULL,
    checked TEXT NOT NULL,
    added_by INTEGER NOT NULL,
    retired_by INTEGER
);
CREATE INDEX IF NOT EXISTS turns_in_order ON turns (job, start);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, note BLOB NOT NULL);
PRAGMA user_version = {_VERSION};
"""
_CURRENT = "FROM turns WHERE job = ? AND retired_by IS NULL"
_JOB_ID = re.compile(r"[0-9a-f]{32}")
_ENCODE = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode  # NumPy's


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    name: str  # of its recording's file
    fields: dict[str, Any]  # of the request
    status: Status
    created: float
    about: Transcript  # all but the segments
    error: str | None = None


class Store:
    """Any thread may use it. What a method has changed is on the disk when it returns."""

    def __init__(self, folder: Path) -> None:
        self._sound, path = folder / "recordings", folder / "jobs.sqlite"
        self._sound.mkdir(0o700, exist_ok=True)
        path.touch(0o600)
        self._lock, self._db = threading.RLock(), sqlite3.connect(path, check_same_thread=False)
        try:
            if self._db.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
                raise OptionError(f"{path}: is from a newer version of diglot; upgrade diglot")
            # What is deleted is overwritten too.
            self._db.executescript(f"PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; {_SCHEMA}")
        except sqlite3.DatabaseError as error:
            raise OptionError(f"{path}: {error}; restore a copy, or give another --data-dir") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()

    @contextmanager
    def creating(
        self, name: str, fields: dict[str, Any], status: Status, duration: float | None
    ) -> Iterator[Job]:
        """The job exists once the block has put its recording in place."""
        job = Job(secrets.token_hex(16), name, fields, status, time.time(), Transcript((), duration=duration))
        self.recording(job).parent.mkdir(parents=True)
        try:
            yield job
            with self._lock, self._db:
                self._db.execute("INSERT INTO jobs (id, job) VALUES (?, ?)", (job.id, _ENCODE(job)))
        except BaseException:
            shutil.rmtree(self._sound / job.id)
            raise

    def recording(self, job: Job) -> Path:
        return self._sound / job.id / "original" / job.name

    def playable(self, job: Job, make: Callable[[Path], bytes]) -> Path:
        """The recording as browsers play it, made when it is first needed."""
        path = self._sound / job.id / "playable.webm"
        if not path.exists():
            content = make(self.recording(job))
            with self._lock:
                self.job(job.id)  # it may have been deleted meanwhile
                write_atomically(path, content)
        return path

    def jobs(self) -> list[Job]:
        """The latest first."""
        rows = self._rows("SELECT job FROM jobs ORDER BY rowid DESC")
        return [msgspec.json.decode(row[0], type=Job) for row in rows]

    def job(self, job_id: str) -> Job:
        if not (rows := self._rows("SELECT job FROM jobs WHERE id = ?", job_id)):
            raise ApiError(404, "job_not_found", "there is no such job; it may have been deleted")
        return msgspec.json.decode(rows[0][0], type=Job)

    def update(self, job_id: str, **changes: Any) -> None:
        with self._lock, self._db:
            job = _ENCODE(replace(self.job(job_id), **changes))
            self._db.execute("UPDATE jobs SET job = ? WHERE id = ?", (job, job_id))

    def delete(self, job_id: str) -> None:
        with self._lock, self._db:
            shutil.rmtree(self._sound / self.job(job_id).id, ignore_errors=True)
            self._db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))

    def remove_strays(self) -> None:
        """Sound that a kill left without a job."""
        known = {job.id for job in self.jobs()}
        for path in self._sound.iterdir():
            if path.name not in known and _JOB_ID.fullmatch(path.name):
                shutil.rmtree(path)

    def turns(self, job_id: str, after: int = 0, only_checked: bool = False) -> list[Turn]:
        """In order of their start. `after` is a turn's id."""
        query = (
            f"SELECT segment, checked, id {_CURRENT} AND id > ? AND (checked != '' OR NOT ?) "
            "ORDER BY start, id"
        )
        return [
            Turn(msgspec.json.decode(segment, type=Segment), frozenset(checked.split()), turn_id)
            for segment, checked, turn_id in self._rows(query, job_id, after, only_checked)
        ]

    def counts(self, job_id: str) -> dict[str, int]:
        """Its turns, those checked for more than a name, and the edits that can be undone."""
        query = (
            "SELECT count(*), count(nullif(nullif(checked, ''), 'speaker')), "
            f"(SELECT edits FROM jobs WHERE id = ?) {_CURRENT}"
        )
        return dict(zip(("turns", "checked", "edits"), self._rows(query, job_id, job_id)[0], strict=True))

    def add(self, job_id: str, segments: Iterable[Segment]) -> None:
        with self._lock, self._db:
            self._insert(self.job(job_id).id, map(Turn, segments), 0)

    def clear(self, job_id: str) -> None:
        with self._lock, self._db:
            self._db.execute("DELETE FROM turns WHERE job = ?", (job_id,))

    def edit(
        self, job_id: str, change: Callable[[list[Turn]], tuple[Sequence[Turn], Sequence[Turn]]]
    ) -> list[int]:
        """`change` is given the turns, and returns those to retire and those to add. Returns the new ids."""
        with self._lock, self._db:
            old, new = change(self.turns(job_id))
            number = self.counts(job_id)["edits"] + 1
            self._db.execute("UPDATE jobs SET edits = ? WHERE id = ?", (number, job_id))
            self._db.executemany(
                "UPDATE turns SET retired_by = ? WHERE id = ?", [(number, t.id) for t in old]
            )
            return self._insert(job_id, new, number)

    def undo(self, job_id: str) -> list[int]:
        """Take back the latest edit. Returns the ids of the turns that are back."""
        with self._lock, self._db:
            if not (number := self.counts(job_id)["edits"]):
                raise ApiError(409, "nothing_to_undo", "there is no correction to undo")
            back = self._rows(
                "SELECT id FROM turns WHERE job = ? AND retired_by = ? ORDER BY start", job_id, number
            )
            self._rows("DELETE FROM turns WHERE job = ? AND added_by = ?", job_id, number)
            self._rows("UPDATE turns SET retired_by = NULL WHERE job = ? AND retired_by = ?", job_id, number)
            self._rows("UPDATE jobs SET edits = edits - 1 WHERE id = ?", job_id)
            return [row[0] for row in back]

    def note(self, name: str) -> Any:
        rows = self._rows("SELECT note FROM notes WHERE name = ?", name)
        return msgspec.json.decode(rows[0][0]) if rows else None

    def keep_note(self, name: str, note: object) -> None:
        with self._lock, self._db:
            self._rows("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, _ENCODE(note))

    def _insert(self, job_id: str, turns: Iterable[Turn], edit: int) -> list[int]:
        query = "INSERT INTO turns (job, start, segment, checked, added_by) VALUES (?, ?, ?, ?, ?)"
        rows = (
            (job_id, turn.segment.start, _ENCODE(turn.segment), " ".join(sorted(turn.checked)), edit)
            for turn in turns
        )
        return [self._db.execute(query, row).lastrowid or 0 for row in rows]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()
