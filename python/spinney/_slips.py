"""What to tell the reader about an exception that a system has raised."""

import dataclasses
import difflib
import re
import traceback
from pathlib import Path
from types import TracebackType

# By what Python says of an agent, in its own words.
REMEDIES = {
    r"attribute '(x|y|place)' of 'spinney\.Agent'": "an agent moves by `me.move_to((x, y))`",
    r"attribute 'heading' of 'spinney\.Agent'": "an agent turns by `me.turn((dx, dy))`",
    r"'spinney\.Agent' object has no attribute 'die'": "write `me.remove(other)`",
    r"'spinney\.\w+' object has no attribute '(pos|cell)'": "an agent's x and y are its `place`",
    r"'spinney\.\w+' object has no attribute '(random|rng)'": "draw as in `me.flip(0.5)` and `me.uniform()`",
    r"'tuple' object does not support item assignment": "to change part of a vector, assign a whole tuple",
}


def _remedy(error: BaseException) -> str | None:
    if isinstance(error, dataclasses.FrozenInstanceError):
        return "a model's attributes are its parameters; declare what changes with `plan.state`"
    if remedy := next((own for words, own in REMEDIES.items() if re.search(words, str(error))), None):
        return remedy
    if found := re.search(r"'spinney\.(Me|Agent)' object has no attribute '(\w+)'", str(error)):
        known = dir(getattr(error, "obj", None))
        close = difflib.get_close_matches(found[2], [name for name in known if not name.startswith("_")], 1)
        return f"did you mean `{close[0]}`?" if close else "declare a column with `plan.column`; see `help(spinney.Me)`"
    return None


def help_for(error: BaseException, start: TracebackType | None) -> str:
    """Any remedy, and the traceback without the frames of this package."""
    frames = [own for own in traceback.extract_tb(start) if Path(own.filename).parent != Path(__file__).parent]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames)] if frames else []
    remedy = _remedy(error)
    return "".join([remedy + "\n" if remedy else "", *lines])
