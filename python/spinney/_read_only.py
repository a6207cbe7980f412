"""Keeps a system from writing to a read-only array, and says what to do instead."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _columns

WRITE_DIRECTLY = (
    "a plain view of whole numbers or flags, such as `np.asarray(agents.coins)`, would drop fractions, so it is "
    "read-only; write to the array itself, as in `agents.coins[rows] = …`, or change a copy and assign that"
)


def _is_in_a_system() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return any(frame.f_globals is globals() and frame.f_code.co_name == "call" for frame in frames)


def _checked_at(ufunc: np.ufunc, target: Any, *arguments: Any) -> Any:
    if isinstance(target, np.ndarray) and not target.flags.writeable and _is_in_a_system():
        raise ValueError(f"the array given to `{ufunc.__name__}.at` is read-only")
    return np.ufunc.at(ufunc, target, *arguments)


@functools.cache
def _guard_at() -> None:
    """NumPy's `ufunc.at` ignores the read-only flag, and no subclass sees a call on a plain view.

    So each ufunc gets an `at` that heeds the flag within a system, and is NumPy's own anywhere else.
    """
    for ufunc in vars(np).values():
        if isinstance(ufunc, np.ufunc):
            vars(ufunc)["at"] = functools.partial(_checked_at, ufunc)


def guarding_writes(system: Callable[..., object]) -> Callable[..., object]:
    """`system`, with the remedy added to NumPy's bare refusal of a write to a plain view."""
    _guard_at()

    def call(*arguments: object) -> object:
        try:
            return system(*arguments)
        except BaseException as error:
            # This frame is of no use to the reader.
            last = error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            while last and last.tb_next:
                last = last.tb_next
            # A refusal from within a column is of an array that is not in `writes`.
            is_outside = last and last.tb_frame.f_globals is not vars(_columns)
            if is_outside and type(error) in (ValueError, TypeError) and "read-only" in str(error):
                error.args = (f"{error}\n{WRITE_DIRECTLY}",)
            raise

    return call
