"""What the command line prints to standard error, as exceptions and warnings."""

import re
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType

# The engine's remedies are in the words of Rust and of the command line. These are Python's.
SPELLINGS = {
    r"`Clash::(\w+)`": lambda found: f"`clash='{found[1].lower()}'`",
    r"`Stage::(\w+)`": lambda found: f"the stage '{found[1].lower()}'",
    r"`(?:Moore|VonNeumann|Hex)\((\d+)\)`": r"a reach of \1",
    r"`plan\.places\(graph\)` in place of `plan\.network\(graph\)`": "`plan.network` with `places=True`",
    r"give those their components with `plan\.attach`, or for (.*?) call `plan\.places` first": (
        r"for \1, give `plan.network` `places=True`"
    ),
    r"travellers are agents too; `plan\.attach_to_nodes`.*": "travellers are agents too; `me.node` is a node's id",
    r"use `in_turn` and `move_to`": "write a rule that takes `me`, and use `me.move_to`",
    r"give one another name, with `\.named\(…\)` after you add it": "give one function another name",
    r"a grid has `cell`, .*`Anywhere`": "a grid has cells and 'here', a space has radii, and a network has 'linked'",
    r"`plan\.places` has both, so filter .*": "with `places=True` a network has both, so give the rule a `kind`",
    r"add `--set mode=run` or `--set replicate=K`; `spinney sweep`": "add `mode='run'` or `replicate=K`; `sweep`",
    r"add `--(metrics|agents) FILE`": r"add `record='\1'`",
}


def in_python(text: str) -> str:
    for words, own in SPELLINGS.items():
        text = re.sub(words, own, text)  # type: ignore[call-overload]
    return text


def frames_of(start: TracebackType) -> str:
    """A traceback without the frames of this package."""
    frames = [own for own in traceback.extract_tb(start) if Path(own.filename).parent != Path(__file__).parent]
    return "".join(["Traceback (most recent call last):\n", *traceback.format_list(frames)]) if frames else ""


class Error(Exception):
    """Anything that stops a run. Its text has the cause, the line at fault and the fix."""

    __module__ = "spinney"

    def __init__(self, *arguments: object) -> None:
        super().__init__(*(in_python(own) if isinstance(own, str) else own for own in arguments))


class InputError(Error):
    """A file, key or value cannot be used. Raise it from `Model.build` for a bad parameter."""

    __module__ = "spinney"


class RunError(Error):
    """The rules are at fault. If a Python system raised an exception, that is its `__cause__`."""

    __module__ = "spinney"


class Note(UserWarning):
    """A remark that is no error, such as a skipped title line."""

    __module__ = "spinney"


def warn_of(notes: Iterable[str], depth: int) -> None:
    """Blames the frame that is `depth` above the caller."""
    for note in notes:
        warnings.warn(in_python(note), Note, stacklevel=depth + 2)


def one_of(name: str, choices: Iterable[str], what: str) -> None:
    if name not in choices:
        raise RunError(f"there is no {what} `{name}`\nchoose from " + ", ".join(f"`{own}`" for own in choices))
