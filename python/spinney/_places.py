"""What a system's parameters `grid`, `space` and `network` are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Decimals, Flags, Which, Wholes, as_rows, flat, rows_of
from ._chance import ColumnDraws, Draws


@dataclass(frozen=True)
class Neighbours:
    """Pairs of an agent and a neighbour, as rows. Each agent's pairs are together."""

    agent: Wholes
    other: Wholes
    _agents: int
    offset_x: Decimals | None = None
    """In a space, the shortest way from the agent to the other."""
    offset_y: Decimals | None = None
    weight: Decimals | None = None
    """In a network, that of their link."""

    def count(self, where: ArrayLike = True) -> Wholes:
        """For every agent, how many of its pairs pass a test such as `is_ill[near.other]`."""
        return np.bincount(self.agent[flat(where, bool, len(self.agent))], minlength=self._agents)

    def sum(self, values: ArrayLike) -> Decimals:
        """For every agent, the sum of a value over its pairs, such as `agents.wealth[near.other]`."""
        sums = np.bincount(self.agent, flat(values, np.float64, len(self.agent)), minlength=self._agents)
        return sums.astype(np.float64, copy=False)

    def pick(self, draws: ColumnDraws) -> Wholes:
        """For every agent, the row of one of its neighbours, each as likely, or its own if it has none."""
        counts, rows = self.count(), np.arange(self._agents)
        others = self.other[np.argsort(self.agent, kind="stable")]
        places = counts.cumsum() - counts + draws.below(np.maximum(counts, 1))
        rows[counts > 0] = others[places[counts > 0]]
        return rows


class _Place:
    __slots__ = ("_call",)

    def __init__(self, call: Any) -> None:
        self._call = call

    def _rows(self, which: Which) -> Wholes:
        return rows_of(which, self._call.count())


class Grid(_Place):
    """The board, as it was when the system began. x goes right and y down."""

    def _look(self, x: ArrayLike, y: ArrayLike, must_be_free: bool) -> list[Any]:
        both = np.broadcast_arrays(x, y)
        found = self._call.cells(*(flat(own.ravel(), np.int64) for own in both), must_be_free)
        return [own.reshape(both[0].shape) for own in found]

    def locate(self, x: ArrayLike, y: ArrayLike) -> tuple[Wholes, Wholes]:
        """The same cells, wrapped if the board wraps."""
        across, down, _ = self._look(x, y, False)
        return across, down

    def is_ground(self, x: ArrayLike, y: ArrayLike) -> Flags:
        """Whether each cell is on the board, and no wall."""
        found: Flags = self._look(x, y, False)[2]
        return found

    def is_free(self, x: ArrayLike, y: ArrayLike) -> Flags:
        """Whether each cell is ground with nobody on it."""
        found: Flags = self._look(x, y, True)[2]
        return found

    def neighbours(self, radius: int = 1, *, which: Which = None, diagonals: bool | None = None) -> Neighbours:
        """The others within so many steps of each agent, those on its own cell first.

        A step is as the grid's `neighbours` has it, unless `diagonals` says otherwise.
        """
        agent, other, _, _ = self._call.pairs_on_grid(self._rows(which), radius, diagonals)
        return Neighbours(agent, other, self._call.count())

    def queue(self, draws: Draws, which: Which = None) -> Wholes:
        """Has some agents queue on their cells in a random order. Gives every agent's place from 0, or -1."""
        rows = self._rows(which)
        rows = rows[draws.order(len(rows))]
        cells = (np.asarray(self._call.column("y"))[rows] << 32) + np.asarray(self._call.column("x"))[rows]
        order = np.argsort(cells, kind="stable")
        cells, counted = cells[order], np.arange(len(rows))
        is_first = np.concatenate(([True], cells[1:] != cells[:-1]))[: len(rows)]
        places = np.full(self._call.count(), -1, np.int64)
        places[rows[order]] = counted - np.maximum.accumulate(counted * is_first)
        return places


class Space(_Place):
    """The points of a continuous space, as they were when the system began."""

    def neighbours(self, radius: float, *, which: Which = None) -> Neighbours:
        """The others within `radius` of each agent, in id order."""
        agent, other, x, y = self._call.pairs_in_space(self._rows(which), radius)
        return Neighbours(agent, other, self._call.count(), offset_x=x, offset_y=y)


class Network(_Place):
    """The links between agents."""

    def neighbours(self, *, which: Which = None) -> Neighbours:
        """Those that each agent's links lead to, in id order."""
        agent, other, weight, _ = self._call.pairs_in_network(self._rows(which))
        return Neighbours(agent, other, self._call.count(), weight=weight)

    def find(self, name: str) -> int:
        """The row of the node with this name in the edge list."""
        row: int | None = self._call.find(name)
        if row is None:
            raise KeyError(f"no node is named {name!r}")
        return row

    def _ends(self, one: ArrayLike, other: ArrayLike) -> list[Wholes]:
        if bool in (as_rows(one).dtype, as_rows(other).dtype):
            raise TypeError("the ends of links are rows, and not flags")
        return [flat(own, np.int64) for own in np.broadcast_arrays(one, other)]

    def link(self, one: ArrayLike, other: ArrayLike, weight: ArrayLike = 1.0) -> None:
        """Links pairs of rows at once. It writes `"links"`."""
        ends = self._ends(one, other)
        self._call.link(*ends, flat(weight, np.float64, len(ends[0])))

    def unlink(self, one: ArrayLike, other: ArrayLike) -> None:
        """Takes any links between pairs of rows away. It writes `"links"`."""
        self._call.link(*self._ends(one, other), None)
