"""Notices state that rules keep outside the plan: in a parameter, a closure, a default or a global.

The engine reuses worlds and goes back to earlier states, and such a value does not go with them.
"""

import contextlib
import pickle
import zlib
from collections.abc import Callable

import numpy as np

# A sweep builds a plan for each point, and the first few show as much as all.
MOST_WATCHED = 256

# Each value by its identity, with its name and what it first held.
_watched: dict[int, tuple[str, object, int | None]] = {}


def _checksum(value: object) -> int | None:
    try:
        return zlib.crc32(pickle.dumps(value))
    except (pickle.PickleError, TypeError, AttributeError):
        return None


def watch(name: str, value: object) -> None:
    is_new = len(_watched) < MOST_WATCHED and id(value) not in _watched
    if is_new and isinstance(value, list | dict | set | np.ndarray):
        _watched[id(value)] = (name, value, _checksum(value))


def watch_values_of(system: Callable[..., object]) -> None:
    if not (code := getattr(system, "__code__", None)):
        return
    for name in code.co_names:
        watch(name, system.__globals__.get(name))
    for name, cell in zip(code.co_freevars, system.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            watch(name, cell.cell_contents)
    for name, value in zip(code.co_varnames[: code.co_argcount][::-1], (system.__defaults__ or ())[::-1], strict=False):
        watch(name, value)


def changes() -> list[str]:
    """A note for each name whose value has changed since it was first watched. It ends the watch."""
    watched = [*_watched.values()]
    _watched.clear()
    names = {name for name, value, first in watched if _checksum(value) != first}
    return [
        f"warning: the rules changed `{name}`, which no checkpoint, sample or search knows of; "
        "if they read it too, the result may be wrong, so declare it with `plan.state`"
        for name in sorted(names)
    ]
