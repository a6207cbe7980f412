"""All randomness. A draw depends only on the seed, the round, its stream's name and its agent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Decimals, Flags, Wholes, flat

Item = TypeVar("Item")
Given = TypeVar("Given")
Whole = TypeVar("Whole")
Decimal = TypeVar("Decimal")
Flag = TypeVar("Flag")


class _Distributions(Generic[Given, Whole, Decimal, Flag]):
    """The draws that come one at a time from `Draws`, and as arrays from `ColumnDraws`."""

    __slots__ = ()

    def _draw(self, method: str, one: Any = 0, other: Any = 0) -> Any:
        raise NotImplementedError

    def below(self, count: Given) -> Whole:
        """One of 0 to `count` - 1, each as likely."""
        drawn: Whole = self._draw("below", count)
        return drawn

    def range(self, start: Given, stop: Given) -> Whole:
        """One of `range(start, stop)`, each as likely."""
        drawn: Whole = self._draw("range", start, stop)
        return drawn

    def dice(self, count: Given, sides: Given) -> Whole:
        """The sum of `count` dice with faces from 1 to `sides`."""
        drawn: Whole = self._draw("dice", count, sides)
        return drawn

    def flip(self, probability: Given) -> Flag:
        """True with this probability."""
        drawn: Flag = self._draw("flip", probability)
        return drawn

    def binomial(self, trials: Given, probability: Given) -> Whole:
        """How many of `trials` succeed."""
        drawn: Whole = self._draw("binomial", trials, probability)
        return drawn

    def uniform(self) -> Decimal:
        """A number from 0 up to 1. Exact mode refuses this and all below it."""
        drawn: Decimal = self._draw("uniform")
        return drawn

    def between(self, low: Given, high: Given) -> Decimal:
        """A number from `low` up to `high`."""
        drawn: Decimal = self._draw("between", low, high)
        return drawn

    def normal(self, mean: Given, deviation: Given) -> Decimal:
        """A number from the normal distribution."""
        drawn: Decimal = self._draw("normal", mean, deviation)
        return drawn

    def lognormal(self, mean: Given, deviation: Given) -> Decimal:
        """A number whose logarithm is normal, with this mean and deviation."""
        drawn: Decimal = self._draw("lognormal", mean, deviation)
        return drawn

    def gamma(self, shape: Given, scale: Given) -> Decimal:
        """A number from the gamma distribution, whose mean is `shape * scale`."""
        drawn: Decimal = self._draw("gamma", shape, scale)
        return drawn

    def beta(self, alpha: Given, beta: Given) -> Decimal:
        """A number from 0 to 1, from the beta distribution."""
        drawn: Decimal = self._draw("beta", alpha, beta)
        return drawn

    def exponential(self, mean: Given) -> Decimal:
        """A number from the exponential distribution with this mean."""
        drawn: Decimal = self._draw("exponential", mean)
        return drawn

    def poisson(self, mean: Given) -> Whole:
        """A count from the Poisson distribution."""
        drawn: Whole = self._draw("poisson", mean)
        return drawn


class ColumnDraws(_Distributions[ArrayLike, Wholes, Decimals, Flags]):
    """Draws that come as arrays. Each argument is one number for all, or an array with one for each."""

    __slots__ = ("_call", "_count", "_handle")

    def __init__(self, call: Any, handle: Any, count: int) -> None:
        self._call, self._handle, self._count = call, handle, count

    def _draw(self, method: str, one: Any = 0, other: Any = 0) -> Any:
        both = [flat(own, np.float64, self._count if np.ndim(own) else 1) for own in (one, other)]
        return self._call.draw_many(self._handle, method, self._count, *both)

    def weighted(self, weights: ArrayLike) -> Wholes:
        """A place among `weights`, in proportion. They are one row for all draws, or a row for each."""
        rows = np.asarray(weights, np.float64)
        if rows.ndim == 0 or rows.shape[:-1] not in ((), (self._count,)):
            raise ValueError(f"expected one row of weights or {self._count}, but got the shape {rows.shape}")
        drawn: Wholes = self._call.weighted(self._handle, self._count, rows.ravel(), rows.shape[-1])
        return drawn


class Draws(_Distributions[float, int, float, bool]):
    """A sequence of independent draws. It lasts for one call of a system."""

    __slots__ = ("_call", "_handle")

    def __init__(self, call: Any, handle: Any) -> None:
        self._call, self._handle = call, handle

    def _draw(self, method: str, one: Any = 0, other: Any = 0) -> Any:
        return self._call.draw_one(self._handle, method, one, other)

    def many(self, count: int) -> ColumnDraws:
        """The same sequence, `count` draws at a time."""
        return ColumnDraws(self._call, self._handle, count)

    def weighted(self, weights: ArrayLike) -> int:
        """A place among `weights`, in proportion."""
        return int(self.many(1).weighted(weights)[0])

    def multinomial(self, trials: int, weights: Sequence[float]) -> list[int]:
        """How many of `trials` fall on each place among `weights`."""
        return list(self._call.multinomial(self._handle, trials, weights))

    def pick(self, items: Sequence[Item]) -> Item:
        """One of `items`, each as likely."""
        return items[self.below(len(items))]

    def order(self, count: int) -> Wholes:
        """The numbers below `count`, shuffled."""
        drawn: Wholes = self._call.order(self._handle, count)
        return drawn

    def pool(self, count: int, sides: int) -> list[int]:
        """What each of some dice shows, the highest first."""
        return list(self._call.pool(self._handle, count, sides))

    def deal(self, deck: list[Item]) -> Item:
        """Takes one item out of a deck, each as likely. The deck needs no shuffle."""
        if not deck:
            raise IndexError("the deck is empty")
        return deck.pop(self._call.deal(self._handle, deck))

    def choose(self, seat: int, position: object, options: Sequence[Item]) -> Item:
        """The option that `seat`, counted from 1, chooses. The scenario's `policy` says who answers.

        `position` is what the player sees, and best play refuses a game in which anything else matters.
        """
        if len(options) == 0:
            raise IndexError("there are no options to choose from")
        place: int = self._call.choose(self._handle, seat, position, list(options))
        return options[place]


class Chance:
    """A system's parameter `chance`. It gives the draws that a Rust system gets from the same streams.

    Asking for a stream again in the same round would repeat its draws, and is an error. Give each use its own name.
    """

    __slots__ = ("_call",)

    def __init__(self, call: Any) -> None:
        self._call = call

    def shared(self, name: str) -> Draws:
        """This round's draws from the stream `name`, for what belongs to no agent."""
        return Draws(self._call, self._call.streams(name, None))

    def of(self, ids: ArrayLike, name: str) -> ColumnDraws:
        """This round's draws from the stream `name` for each of some agents, such as `agents.id[is_ill]`."""
        if np.asarray(ids).dtype == bool:
            raise TypeError("expected ids, such as `agents.id[flags]`, and not the flags")
        ids = flat(ids, np.int64)
        return ColumnDraws(self._call, self._call.streams(name, ids), len(ids))
