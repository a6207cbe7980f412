"""What a system's parameters `agents` and `state` are, and its tallies."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Flags, Which, Wholes, fitted, flat, for_rows, rows_of
from ._categories import names_of, numbers_of
from ._chance import Draws
from ._columns import Ids, guarded
from ._declared import Columns


class State(Protocol):
    """What `Plan.state` has declared, as attributes. Those in `writes` can be set, or changed in place."""

    def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None: ...


class Tally:
    """Counts of events that are no part of the state, which a system gets by a parameter of the tally's name."""

    __slots__ = ("_call", "_number")

    def __init__(self, call: Any, number: int) -> None:
        self._call, self._number = call, number

    def add(self, bins: ArrayLike) -> None:
        """Adds one to a bin, counted from 0, or to each of some."""
        self._call.tally(self._number, [bins] if type(bins) is int else flat(bins, np.int64).tolist())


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
    """Every agent, or those of one kind, with each column as an attribute that is an array in id order.

    A *row* is a place in those arrays, and not an id. `which` is a flag for each agent, or some rows, or all by default.
    Columns in the system's `writes` can be set or changed in place, and the rest are read-only.
    """

    __slots__ = ("_call", "_columns", "_held", "_writes")
    _call: Any
    _columns: Columns
    _writes: Collection[str]
    _held: dict[str, Array]
    """The vectors and the categories that the running call has asked for, which the engine has as plain numbers."""

    def __init__(self, call: Any, columns: Columns, writes: Collection[str]) -> None:
        for name, value in zip(self.__slots__, (call, columns, {}, writes), strict=True):
            object.__setattr__(self, name, value)

    def _writing_back(self, system: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            try:
                output = system(*arguments)
                for name in self._held.keys() & self._writes:
                    setattr(self, name, self._held[name])
                return output
            finally:
                self._held.clear()

        return call if self._columns.vectors or self._columns.categories else system

    def _assembled(self, name: str) -> Array:
        parts = [np.asarray(self._call.column(part)) for part in self._columns.parts(name)]
        known = self._columns.categories.get(name)
        array = names_of(parts[0], name, known) if known else guarded(np.stack(parts, axis=1), False)
        if name not in self._writes:
            array.setflags(write=False)
        return array

    def __len__(self) -> int:
        return int(self._call.count())

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._columns.vectors or name in self._columns.categories:
            if name not in self._held:
                self._held[name] = self._assembled(name)
            return self._held[name]
        column: Array = self._call.column(name)
        if name != "id":
            return column
        ids = column.view(Ids)
        ids.is_lent = ids.are_ids = True
        return ids

    def __setattr__(self, name: str, values: ArrayLike) -> None:
        if name in self._columns.vectors:
            whole = np.asarray(fitted(getattr(self, name), self._as_vectors(name, values)))
            for part, numbers in zip(self._columns.parts(name), whole.T, strict=True):
                self._call.set_column(part, numbers)
        else:
            known = self._columns.categories.get(name)
            self._call.set_column(name, numbers_of(values, name, known) if known else values)
        self._held.pop(name, None)

    def _as_vectors(self, name: str, values: ArrayLike) -> Array:
        """One vector for all, or a row for each."""
        array, length = np.asarray(values), len(self._columns.vectors[name])
        if array.ndim > 2 or array.shape[-1:] not in ((), (length,)):
            raise ValueError(f"`{name}` takes rows of {length} numbers, but got the shape {array.shape}")
        return np.broadcast_to(array, (*array.shape[:-1], length))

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
        `columns` change that, and may have `x`, `y`, `heading_x` and `heading_y`, or `node`, and one `kind` for all.
        `at_random` draws the places.
        """
        if (count is None) == (parents is None):
            raise TypeError("give either a count or `parents`")
        rows = np.arange(0) if parents is None else rows_of(parents, len(self))
        count = len(rows) if count is None else count
        _check_room(count, len(self._columns.dtypes))
        values: list[tuple[str, object]] = []
        if self._columns.kinds and "kind" in columns:
            values.append(("kind", columns.pop("kind")))
        for name in columns.keys() & self._columns.vectors:
            vectors = self._as_vectors(name, columns.pop(name))
            columns |= {part: vectors[..., place] for place, part in enumerate(self._columns.parts(name))}
        for name, own in columns.items():
            dtype = self._columns.dtypes.get(name, np.int64 if name == "node" else np.float64)
            if known := self._columns.categories.get(name):
                own = numbers_of(own, name, known)
            values.append((name, flat(own, dtype, count) if parents is None else for_rows(own, dtype, parents, rows)))
        self._call.spawn(count, None if parents is None else rows, at_random and at_random._handle, values)

    def despawn(self, which: Which) -> None:
        """Removes agents when the system ends. It writes `"agents"`."""
        self._call.despawn(rows_of(which, len(self)))
