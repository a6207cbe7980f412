"""The commands of the command line, as functions."""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NoReturn, TypeAlias

from ._answers import Outcome, Profile, Sweep
from ._errors import Error, RunError, warn_of
from ._model import Model, Models, engine_with
from ._paths import PathLike
from ._requests import Flags, Request, Scenario, fields_of, selection_of, values_of
from ._waiting import wait_for

Recorded: TypeAlias = Literal["metrics", "agents", "choices"]
Record: TypeAlias = Recorded | Iterable[Recorded]


def _has_python(models: Models) -> bool:
    return not all(isinstance(own, ModuleType) for own in models)


def threads_for(models: Models, threads: int | None) -> int:
    """Threads would only wait for each other to run Python, so by default its rules get one."""
    return threads or int(_has_python(models))


def _do(command: str, request: Request, models: Models, threads: int | None, depth: int) -> Any:
    job = engine_with(models).job()
    try:
        return wait_for(job, command, request, threads_for(models, threads))
    finally:
        warn_of(job.notes(), depth + 1)


def _names(record: Record) -> list[str]:
    names: list[str] = [record] if isinstance(record, str) else list(record)
    if not set(names) <= {"metrics", "agents", "choices"}:
        raise ValueError(f"`record` takes 'metrics', 'agents' and 'choices', but got {names}")
    return names


def _outcome(command: str, request: Request, models: Models, threads: int | None, record: Record) -> Outcome:
    answer = _do(command, request | {"record": _names(record)}, models, threads, 2)
    if failures := answer.failures():
        raise RunError("\n".join(failures))
    return Outcome(answer)


def run(
    scenario: Scenario,
    /,
    *,
    models: Models = (),
    record: Record = (),
    flags: Flags = None,
    threads: int | None = None,
    **overrides: Any,
) -> Outcome:
    """Runs, samples or solves a scenario, as its `mode` says.

    `overrides` are its keys and parameters, as `--set` has them, and `None` leaves one as it is. In place of
    a file, a parameter takes a DataFrame, a networkx graph or an array of two dimensions. `models` are
    those that it may name beside the built-in ones. `record` names tables to keep in the outcome. `flags` are any
    more of the command line's, as in `{"metrics_ends": True}`. An unmet `[expect]` is a `RunError`.

    For a parameter that has the name of an argument, write `**{"params.out": 3}`. Other threads run meanwhile. The
    outcome can be pickled. In its tables, a column of text or flags with gaps is a masked array, in which a gap reads
    as `None`.
    """
    selection, models = selection_of(scenario, models, overrides)
    return _outcome("run", selection | fields_of(flags), models, threads, record)


def resume(
    checkpoint: PathLike,
    /,
    *,
    rounds: int | None = None,
    models: Models = (),
    record: Record = (),
    flags: Flags = None,
    threads: int | None = None,
    **changes: Any,
) -> Outcome:
    """Goes on from a checkpoint, perhaps to another last round, or with new values of changeable parameters.

    `models` must have any that is not built in.
    """
    values = values_of(changes | ({} if rounds is None else {"rounds": rounds}))
    request = fields_of({"from": checkpoint, "values": values, **(flags or {})})
    return _outcome("resume", request, models, threads, record)


def profile(
    scenario: Scenario, /, *, models: Models = (), flags: Flags = None, threads: int | None = None, **overrides: Any
) -> Profile:
    """Times each stage and system of a scenario."""
    (selection, models), fields = selection_of(scenario, models, overrides), fields_of(flags)
    if isinstance(fields.get("threads"), int | str):
        fields["threads"] = [int(count) for count in str(fields["threads"]).split(",")]
    return Profile(_do("profile", selection | fields, models, threads, 1))


def conform(scenario: Scenario, /, *, models: Models = (), **overrides: Any) -> None:
    """Tests that a scenario gives the same bytes across checkpoints, threads and reuse, or raises a `RunError`."""
    _do("conform", *selection_of(scenario, models, overrides), None, 1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do_shard(request: Request, named: Sequence[type[Model] | str]) -> None:
    """A module comes by its name, since it cannot be pickled."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    models = [importlib.import_module(model) if isinstance(model, str) else model for model in named]
    # Whatever a shard leaves undone, the parent meets again and reports.
    with contextlib.suppress(Error, KeyboardInterrupt):
        wait_for(engine_with(models).job(), "sweep", request, 1)


def sweep(
    scenario: Scenario,
    /,
    *,
    out: PathLike,
    models: Models = (),
    record: Record = (),
    flags: Flags = None,
    threads: int | None = None,
    processes: int = 1,
    **overrides: Any,
) -> Sweep:
    """Runs a scenario at many points into the folder `out`, or does what is left of that.

    `sweep={"sides": [2, 6]}` adds axes, and `design` a file or a DataFrame of points. Python's rules need
    `processes` to use more than one core. Runs that fail give a warning, and have their `error` in the results.
    """
    request, models = selection_of(scenario, models, overrides)
    request |= fields_of({"out": out, **dict.fromkeys(_names(record), True), **(flags or {})})
    # A fork has the models that a notebook has defined, which a new interpreter could not import.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    shards = [{"shard": f"{number + 1}/{processes}", **request} for number in range(processes)]
    named = [model.__name__ if isinstance(model, ModuleType) else model for model in models]
    children = [context.Process(target=_do_shard, args=(own, named), daemon=True) for own in shards if processes > 1]
    for child in children:
        child.start()
    try:
        for child in children:
            child.join()
    finally:
        for child in children:
            child.terminate()
            child.join()
    answer = _do("sweep", request, models, threads, 1)
    warn_of(answer.failures(), 1)
    return Sweep(Path(out), answer)


def main(*models: type[Model] | ModuleType) -> NoReturn:
    """Runs the whole command line, with these models beside the built-in ones, and exits."""
    if _has_python(models):
        os.environ["RAYON_NUM_THREADS"] = "1"
    # The command line has its own way with Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = "spinney" if Path(sys.argv[0]).name == "__main__.py" else sys.argv[0]
    sys.exit(engine_with(models).main([program, *sys.argv[1:]]))
