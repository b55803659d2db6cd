"""Workers in child processes, which talk to the job through their standard input and output."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from diglot.archive.worker import Assignment, Emit, LocalWorker, Order, WorkerLost

# Not multiprocessing, which would run the caller's main script again in each child.
_START = "import sys; sys.path[:] = sys.argv[1:]; from diglot.archive.processes import serve; serve()"
_POOLS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def thread_limits(threads: int | None) -> dict[str, str]:
    """Variables that keep each library in a worker to its share of the cores."""
    return dict.fromkeys(_POOLS, str(threads)) if threads else {}


class ProcessWorker:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._process: subprocess.Popen[bytes] | None = None

    def ready(self) -> bool:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | thread_limits(self._assignment.threads),
                process_group=0,  # Ctrl-C is for the job, which then ends its workers
            )
            self._exchange(self._process, self._assignment, lambda event: None)
        return True

    def do(self, orders: Sequence[Order], emit: Emit) -> None:
        if (process := self._process) is None:
            raise WorkerLost
        self._exchange(process, list(orders), emit)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()

    def _exchange(self, process: subprocess.Popen[bytes], message: object, emit: Emit) -> None:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # reading then finds the end
            _send(process.stdin, message)
        while (event := self._receive(process.stdout)) is not None:
            if isinstance(event, Exception):
                raise event
            emit(event)

    def _receive(self, pipe: IO[bytes]) -> Any:
        try:
            return pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            self.close()
            raise WorkerLost from None


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """The child: it takes an assignment, then lists of orders, and ends each reply with None or an error."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    messages = queue.SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    worker, lock = LocalWorker(messages.get()), threading.Lock()

    def reply(message: object) -> None:
        with lock, suppress(BrokenPipeError):
            _send(replies, message)

    reply(None)
    while True:
        try:
            worker.do(messages.get(), reply)
            reply(None)
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply(error)


def _listen(messages: queue.SimpleQueue[Any]) -> None:
    """The pipe closes when the job ends, however it does. No worker outlives it."""
    try:
        with suppress(EOFError):
            while True:
                messages.put(pickle.load(sys.stdin.buffer))
    except Exception:
        traceback.print_exc()
    os._exit(0)
