"""Teaching the profile what the page's corrections say, as one change that can be undone."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from diglot import profile
from diglot.adaptation.text import adapt_text
from diglot.audio import open_audio
from diglot.errors import AudioError
from diglot.formats.clips import Clip
from diglot.pipeline.seats import Urgency
from diglot.pipeline.sharing import Cancelled, Client, SharedEngine
from diglot.profile.manifest import MANIFEST, PARTS, read_manifest
from diglot.server.clipping import clips_of, turn_of
from diglot.server.corrections import LABELS
from diglot.server.errors import ApiError, explain
from diglot.server.examining import Exam
from diglot.server.fields import AudioFields
from diglot.server.lessons import Classroom, Lesson, digest, lessons
from diglot.server.loaded import Loaded
from diglot.server.store import Store

_CHANGE = "learn from corrections"
_NOTE = "learning"
_DIGEST, _LATEST = "from_corrections", "up_to_turn"  # in a part's summary


class Learning:
    def __init__(self, store: Store, loaded: Loaded, engine: SharedEngine, scratch: Path) -> None:
        self._store, self._loaded, self._engine = store, loaded, engine
        self._folder = scratch / "learning"  # always the same, so that fitting to voices can resume
        self._lock = threading.Lock()
        self._work: tuple[threading.Thread, Client] | None = None
        if (store.note(_NOTE) or {}).get("status") == "running":
            self._note(status="stopped")

    def state(self) -> dict[str, Any]:
        jobs = self._store.jobs()
        checked = [turn.checked for job in jobs for turn in self._store.turns(job.id, only_checked=True)]
        counts = {
            "turns": len(checked),
            **{name: sum(name in each for each in checked) for name in sorted(LABELS)},
        }
        latest = self._store.note(_NOTE)
        return {"checked": counts, "latest": latest, "can_undo": not self._is_running() and self._is_on_top()}

    def start(self) -> None:
        with self._lock:
            self._check_idle()
            if not self.state()["checked"]["turns"]:
                raise ApiError(409, "nothing_to_learn", "correct or confirm some turns first")
            self._note(status="running", step="cutting out the turns", lessons=[], error=None)
            client = self._engine.client(Urgency.LONG)
            self._work = threading.Thread(target=self._run, args=[client]), client
            self._work[0].start()

    def undo(self) -> None:
        with self._lock:
            self._check_idle()
            if not self._is_on_top():
                raise ApiError(409, "nothing_to_undo", "the profile's latest change was not learned here")
            profile.undo(self._loaded.profile)
            self._note(status="undone", lessons=[])

    def stop(self) -> None:
        if self._work:
            self._work[1].cancel()

    def close(self) -> None:
        self.stop()
        if self._work:
            self._work[0].join()

    def _is_running(self) -> bool:
        return (self._store.note(_NOTE) or {}).get("status") == "running"

    def _check_idle(self) -> None:
        if self._is_running():
            raise ApiError(409, "learning", "the profile is learning now; wait until it has")

    def _is_on_top(self) -> bool:
        if not (self._loaded.profile / MANIFEST).exists():
            return False
        manifest = read_manifest(self._loaded.profile)
        return manifest.state.change == _CHANGE and bool(manifest.earlier)

    def _note(self, **changes: object) -> None:
        self._store.keep_note(_NOTE, (self._store.note(_NOTE) or {}) | changes)

    def _run(self, client: Client) -> None:
        try:
            self._folder.mkdir()
            try:
                with client.turn():
                    status = self._learn(list(self._clips(client)), self._folder / "profile", client)
            finally:
                shutil.rmtree(self._folder)
            self._note(status=status)
        except Cancelled:
            self._note(status="stopped", lessons=[])
        except Exception as error:
            self._note(status="failed", lessons=[], error=str(explain(error)))

    def _clips(self, client: Client) -> Iterator[Clip]:
        for job in reversed(self._store.jobs()):
            if turns := self._store.turns(job.id, only_checked=True):
                audio = AudioFields.model_validate(job.fields).audio()
                # The job may be deleted meanwhile.
                with suppress(AudioError), open_audio(self._store.recording(job), audio) as recording:
                    yield from clips_of(recording, turns, self._folder / job.id, client.check)

    def _learn(self, clips: list[Clip], copy: Path, client: Client) -> str:
        """The commands work on a copy. The parts that they changed then replace the profile's all at once."""
        models = self._loaded.main().models
        with models.updating(self._loaded.profile, _CHANGE) as update:
            before = update.current.parts if update.current else {}
            if any(part.summary.get(_DIGEST) == digest(clips) for part in before.values()):
                return "known"  # hearing them twice would only make the profile surer of itself
            if update.current:
                shutil.copytree(update.current.folder, copy)
            learned_to = max((part.summary.get(_LATEST, 0) for part in before.values()), default=0)
            self._teach(
                clips, learned_to, Classroom(models, copy, client, lambda step: self._note(step=step))
            )
            after = profile.open_profile(copy).parts if (copy / MANIFEST).exists() else {}
            changed = {name: part for name, part in after.items() if part != before.get(name)}
            origin = {_DIGEST: digest(clips), _LATEST: max(map(turn_of, clips), default=0)}
            for name, part in changed.items():
                staged = update.stage(name, part.version, part.summary | origin)
                shutil.copytree(copy / PARTS / part.folder, staged, dirs_exist_ok=True)
        return "learned" if changed else "unchanged"

    def _teach(self, clips: list[Clip], learned_to: int, room: Classroom) -> None:
        exam = Exam(clips, [clip for clip in clips if turn_of(clip) > learned_to], room)
        before, taught = exam.take("measuring the errors before"), list[Lesson]()
        allowed = [replace(clip, text=None) if clip in exam.held else clip for clip in clips]
        for lesson in lessons(allowed, room):
            taught.append(lesson)
            self._note(lessons=taught)
        after = exam.take("measuring the errors after") if any(each.kept for each in taught) else before
        if exam.held:
            adapt_text(exam.held, room.profile, model=room.models, progress=room.progress)
        self._note(lessons=[*exam.results(before, after), *taught])
        room.client.check()
