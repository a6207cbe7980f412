"""Shows progress while Rust works, and stops the work on Ctrl-C."""

import contextlib
import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

FIRST_SHOWN = 1.0
REDRAWN = 0.1


class Progress:
    """A line on a terminal or in a notebook, for work that takes over a second."""

    def __init__(self) -> None:
        self._due, self._width = time.monotonic() + FIRST_SHOWN, 0

    def show(self, done: int, total: int | None) -> None:
        if time.monotonic() >= self._due and ("ipykernel" in sys.modules or sys.stderr.isatty()):
            line = f"{done:,}" + (f" of {total:,}" if total else " so far")
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._due, self._width = time.monotonic() + REDRAWN, len(line)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


def wait_for(job: Any, command: str, request: object, threads: int) -> Any:
    """Runs a job, and returns its answer. Ctrl-C lets it save its work, and a second one leaves it behind."""
    answers: list[Any] = []
    ended, progress = threading.Event(), Progress()

    def work() -> None:
        try:
            answers.append(job.run(command, json.dumps(request), threads))
        except BaseException as error:
            answers.append(error)
        ended.set()

    worker = threading.Thread(target=work, name="spinney", daemon=True)
    try:
        with interrupt_put_off():
            worker.start()
        while not ended.wait(REDRAWN):
            progress.show(*job.progress())
    except BaseException:
        job.cancel()
        if worker.is_alive():
            ended.wait()
        raise
    finally:
        progress.clear()
    if isinstance(answers[0], BaseException):
        raise answers.pop()
    return answers[0]


@contextlib.contextmanager
def interrupt_put_off() -> Iterator[Callable[[], bool]]:
    """Keeps the first Ctrl-C until the block ends, so that no round is left half done. Yields a test for it."""
    came: list[int] = []
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield lambda: False
        return

    def put_off(number: int, _: object) -> None:
        came.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, put_off)
    try:
        yield lambda: bool(came)
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if came:
        raise KeyboardInterrupt
