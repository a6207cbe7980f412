"""What a system's parameters `agents` and `state` are."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Flags, Which, Wholes, flat, for_rows, rows_of
from ._chance import Draws
from ._columns import Ids


class State(Protocol):
    """What `Plan.state` has declared, as attributes. Those in `writes` can be set, or changed in place."""

    def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None: ...


MOST_BIRTHS = 64_000_000

# About the memory that a newborn takes, and each of its columns, with their copies on the way.
AGENT_BYTES = 300
COLUMN_BYTES = 32


def _check_room(count: int, columns: int) -> None:
    """Refuses so many newborns before anything is allocated for them."""
    if count > MOST_BIRTHS:
        raise ValueError(f"{count} agents are more than the limit of {MOST_BIRTHS}")
    try:
        # None of it is touched.
        np.empty(max(count, 0) * (AGENT_BYTES + COLUMN_BYTES * columns), np.uint8)
    except MemoryError:
        raise ValueError(f"{count} agents do not fit in the memory at hand") from None


class Agents:
    """Every agent, with each column as an attribute that is an array in id order.

    A *row* is a place in those arrays, and not an id. `which` is a flag for each agent, or some rows, or all by default.
    Columns in the system's `writes` can be set or changed in place, and the rest are read-only.
    """

    __slots__ = ("_call", "_dtypes")
    _call: Any
    _dtypes: dict[str, type]

    def __init__(self, call: Any, dtypes: dict[str, type]) -> None:
        object.__setattr__(self, "_call", call)
        object.__setattr__(self, "_dtypes", dtypes)

    def __len__(self) -> int:
        return int(self._call.count())

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        column: Array = self._call.column(name)
        if name != "id":
            return column
        ids = column.view(Ids)
        ids.is_lent = True
        return ids

    def __setattr__(self, name: str, values: ArrayLike) -> None:
        self._call.set_column(name, values)

    def rows(self, ids: ArrayLike) -> Wholes:
        """The row of the agent with each of these ids, such as those in a column of partners."""
        known, wanted = np.asarray(self._call.column("id")), flat(np.asarray(ids), np.int64)
        if len(missing := np.setdiff1d(wanted, known)):
            raise KeyError(f"no agent has the id {missing[0]}")
        return np.searchsorted(known, wanted)

    def propose(
        self, x: ArrayLike, y: ArrayLike, which: Which = None, *, heading: tuple[ArrayLike, ArrayLike] | None = None
    ) -> None:
        """Says where agents want to be, and in a space perhaps how to face. It writes `"proposal"`."""
        call, rows = self._call, rows_of(which, len(self))
        if call.is_in_space():
            call.steer(rows, [for_rows(part, np.float64, which, rows) for part in (x, y, *(heading or ()))])
        elif heading is None:
            call.propose(rows, for_rows(x, np.int64, which, rows), for_rows(y, np.int64, which, rows))
        else:
            raise TypeError("only agents in a space have a heading, and `writes` needs 'proposal'")

    def withdraw(self, which: Which = None) -> None:
        """Has agents stay put after all. It writes `"proposal"`."""
        self._call.withdraw(rows_of(which, len(self)))

    def proposals(self) -> tuple[Wholes, Wholes, Flags]:
        """The x and y of the cell that each agent proposes or else is on, and whether it proposes one.

        It needs a grid, and `"proposal"` in `writes`.
        """
        found: tuple[Wholes, Wholes, Flags] = self._call.proposals()
        return found

    def spawn(
        self, count: int | None = None, *, parents: Which = None, at_random: Draws | None = None, **columns: ArrayLike
    ) -> None:
        """Adds `count` agents, or one for each of `parents`, when the system ends. It writes `"agents"`.

        A newborn starts as a copy of its parent as the system leaves that, or else with the defaults.
        `columns` change that, and may have `x`, `y`, `heading_x` and `heading_y`. `at_random` draws the places.
        """
        if (count is None) == (parents is None):
            raise TypeError("give either a count or `parents`")
        rows = np.arange(0) if parents is None else rows_of(parents, len(self))
        count = len(rows) if count is None else count
        _check_room(count, len(self._dtypes))
        values = []
        for name, own in columns.items():
            dtype = self._dtypes.get(name, np.float64)
            values.append((name, flat(own, dtype, count) if parents is None else for_rows(own, dtype, parents, rows)))
        self._call.spawn(count, None if parents is None else rows, at_random and at_random._handle, values)

    def despawn(self, which: Which) -> None:
        """Removes agents when the system ends. It writes `"agents"`."""
        self._call.despawn(rows_of(which, len(self)))
