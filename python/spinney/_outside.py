"""Notices state that rules keep outside the plan: in an object, a closure, a default or a global.

The engine reuses worlds and goes back to earlier states, and such a value does not go with them.
"""

from collections.abc import Callable, Iterable, Iterator

from ._reach import Reach, contents_of
from ._systems import name_of


def _attributes(owner: object) -> Iterable[tuple[str, object]]:
    attributes: dict[str, object] = {**vars(type(owner)), **getattr(owner, "__dict__", {})}
    return ((name, value) for name, value in attributes.items() if not (callable(value) or name.startswith("__")))


def _named_values(system: Callable[..., object]) -> Iterator[tuple[str, object]]:
    """What a system can reach, with what is nearest first, so that a change gets a telling name."""
    yield from _attributes(getattr(system, "__self__", None))
    if code := getattr(system, "__code__", None):
        for name, value in zip(code.co_freevars, map(contents_of, system.__closure__ or ()), strict=True):
            yield from _attributes(value) if name == "self" else ()
            yield name, value
        yield from ((name, system.__globals__[name]) for name in code.co_names if name in system.__globals__)
    yield f"something that {name_of(system)} can reach", system


class Watch:
    """Returns the name of a value that has changed since it was made, if one has."""

    def __init__(self, models: Iterable[type], systems: Iterable[Callable[..., object]]) -> None:
        self._reach, self._systems = Reach(models), list(systems)
        self._first = self._look()

    def _look(self) -> list[tuple[str, bytes]]:
        named = [item for system in self._systems for item in _named_values(system)]
        digests = self._reach.digests(value for _, value in named)
        return [(name, digest) for (name, _), digest in zip(named, digests, strict=True)]

    def __call__(self) -> str | None:
        pairs = zip(self._look(), self._first, strict=False)
        return next((now[0] for now, first in pairs if now != first), None)
