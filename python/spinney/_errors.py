"""What the command line prints to standard error, as exceptions and warnings."""

import warnings
from collections.abc import Iterable


class Error(Exception):
    """Anything that stops a run. Its text has the cause, the line at fault and the fix."""

    __module__ = "spinney"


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
        warnings.warn(note, Note, stacklevel=depth + 2)
