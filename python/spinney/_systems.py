"""Reads a function as a system: what it takes, and whether it does what no system may."""

import dis
import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import CodeType

from ._errors import RunError

PARAMETERS = ("me", "agents", "state", "chance", "round", "grid", "space", "network")


@dataclass
class Declared:
    """What the native module reads of a system."""

    name: str
    function: Callable[..., object]
    takes: list[str]
    arguments: tuple[object, ...]
    writes: list[str]
    home: str | None
    is_setup: bool
    kind: int | None
    order: str | None
    tallies: list[int]


def name_of(function: Callable[..., object]) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    name: str = getattr(inner, "__name__", type(inner).__name__)
    return f"lambda:{inner.__code__.co_firstlineno}" if name == "<lambda>" else name


def parameters_of(function: Callable[..., object], declared: Iterable[str]) -> list[str]:
    """The names of the parameters that the engine fills, which come before any with a default.

    `declared` has those of the model's kinds and tallies.
    """
    names = [*PARAMETERS, *declared]
    if code := getattr(function, "__code__", None):
        _check(code, name_of(function))
    takes: list[str] = []
    for place, own in enumerate(inspect.signature(function).parameters.values()):
        is_positional = own.kind in (own.POSITIONAL_ONLY, own.POSITIONAL_OR_KEYWORD)
        if own.name in names and is_positional and place == len(takes):
            takes.append(own.name)
        elif own.default is own.empty:
            known = ", ".join(f"`{name}`" for name in names)
            raise RunError(f"system `{name_of(function)}` takes `{own.name}`\nits parameters can be {known}")
    return takes


@functools.lru_cache(maxsize=1024)
def _check(code: CodeType, name: str) -> None:
    for step in dis.get_instructions(code):
        if step.opname == "STORE_GLOBAL" or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars):
            raise RunError(
                f"system `{name}` changes `{step.argval}`, which no checkpoint, sample or search would know of\n"
                "declare it with `plan.state`"
            )
