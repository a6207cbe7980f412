"""The page that shows a run as it goes."""

from __future__ import annotations

import atexit
import html
import json
import queue
import sys
import threading
from typing import Any, Self

from ._drive import threads_for
from ._model import Models, engine_with
from ._requests import Request, Scenario, selection_of


class Page:
    """A page that is being served, until it is closed or Python ends. A notebook shows it in place."""

    url: str
    """Whoever has it, on this computer, can steer the run."""

    def __init__(self, job: Any, request: Request, threads: int) -> None:
        news: queue.SimpleQueue[str | BaseException] = queue.SimpleQueue()
        self._job, self._ended = job, threading.Event()

        def serve() -> None:
            try:
                job.watch(json.dumps(request), threads, news.put)
            except BaseException as error:
                news.put(error)
            self._ended.set()

        threading.Thread(target=serve, name="spinney", daemon=True).start()
        try:
            first = news.get()
        except BaseException:
            job.cancel()
            raise
        if isinstance(first, BaseException):
            raise first
        self.url = first
        atexit.register(self.close)

    def wait(self) -> None:
        """Serves until Ctrl-C."""
        with self:
            try:
                while not self._ended.wait(0.1):
                    pass
            except KeyboardInterrupt:
                pass

    def close(self) -> None:
        """Stops serving, once the round in hand has ended."""
        atexit.unregister(self.close)
        self._job.cancel()
        self._ended.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<page at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<iframe src="{html.escape(self.url)}" title="Spinney" style="width:100%;height:48rem"></iframe>'


def watch(
    scenario: Scenario,
    /,
    *,
    models: Models = (),
    port: int | None = None,
    open: bool | None = None,
    wait: bool | None = None,
    threads: int | None = None,
    **overrides: Any,
) -> Page:
    """Serves a page that shows a run as it goes, with a control for each parameter, and prints its URL.

    In a script it starts a browser and waits for Ctrl-C. In a notebook it does neither, and the page that it
    returns shows under the cell. `open` and `wait` say otherwise. The other arguments are those of `run`.
    """
    is_a_script = "ipykernel" not in sys.modules
    request, models = selection_of(scenario, models, overrides)
    request |= {"port": port, "no_open": not (is_a_script if open is None else open)}
    page = Page(engine_with(models).job(), request, threads_for(models, threads))
    print(page.url, flush=True)
    if is_a_script if wait is None else wait:
        page.wait()
    return page
