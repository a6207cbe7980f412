"""What the command line prints to standard error, as exceptions and warnings."""

import re
import warnings
from collections.abc import Iterable


def _as_a_dict(found: re.Match[str]) -> str:
    """The keys that say how to read a table, from TOML."""
    keys = re.sub(r"(\w+) = ", r'"\1": ', found[1]).replace(": true", ": True").replace(": false", ": False")
    return f'`{{"path": table, {keys}}}`'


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
    r'`(?:\w+ = )?\{ path = "<the table [^>]*>", (.*?) \}`': _as_a_dict,
    r"or use `clash='share'`; a proposal must .*": "as `me.move_to_free` does, or use `clash='share'`",
    r"go on with the program that wrote it, and its models": "pass the classes that wrote it, as in `models=[Mine]`",
    r"from `Chance`, and let no order of a `HashMap` matter": "from `me` or `chance`, and let no order of a set matter",
    r"keep what a system remembers in registered state.*": (
        "keep what a system remembers in columns or in `plan.state`, and draw only from `me` or `chance`"
    ),
    r"add `--(metrics|agents) FILE`": r"add `record='\1'`",
}


def in_python(text: str) -> str:
    for words, own in SPELLINGS.items():
        text = re.sub(words, own, text)  # type: ignore[call-overload]
    return text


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
