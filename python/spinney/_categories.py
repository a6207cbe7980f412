"""Values that are one of some names. Each refuses to be compared with any other name, which would be a slip."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Wholes


def _refusal(column: str, value: object, known: Collection[str]) -> ValueError:
    return ValueError(f"`{column}` cannot be {value!r}; it is one of " + ", ".join(map(repr, known)))


def _refuse_order(*_: object) -> Any:
    raise TypeError("categories have no order; number them if they need one")


_are_equal = str.__eq__


class Category(str):
    """One agent's value."""

    column: str
    known: Collection[str]

    def __new__(cls, name: str, column: str, known: Collection[str]) -> Self:
        category = super().__new__(cls, name)
        category.column, category.known = column, known
        return category

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Category) or other in self.known or other is None:
            return _are_equal(self, other) is True
        raise _refusal(self.column, other, self.known)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
    __lt__ = __le__ = __gt__ = __ge__ = _refuse_order

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


class Categories(np.ndarray[Any, Any]):
    """Every agent's value, as an array of text."""

    column: str
    known: Sequence[str]

    def __array_finalize__(self, source: Any) -> None:
        self.column, self.known = getattr(source, "column", ""), getattr(source, "known", ())

    def __eq__(self, other: Any) -> Any:
        if self.dtype.kind == "U" and not isinstance(other, Categories):
            numbers_of(other, self.column, self.known)
        return np.asarray(self) == np.asarray(other)

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if self.dtype.kind == "U" and ufunc in (np.less, np.less_equal, np.greater, np.greater_equal):
            _refuse_order()
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def names_of(numbers: ArrayLike, column: str, known: Sequence[str]) -> Categories:
    # With a letter to spare, a longer name that is written to it is not cut to one that is known.
    names: Categories = np.array(known, f"U{max(map(len, known)) + 1}")[np.asarray(numbers)].view(Categories)
    names.column, names.known = column, known
    return names


def numbers_of(names: ArrayLike, column: str, known: Sequence[str]) -> Wholes:
    given, order = np.asarray(names), np.argsort(known)
    texts, ordered = given.astype(str), np.array(known)[order]
    places = np.searchsorted(ordered, texts).clip(max=len(known) - 1)
    is_odd = (ordered[places] != texts) | (given.dtype.kind not in "UOT")
    if np.any(is_odd):
        raise _refusal(column, given[is_odd].tolist()[0], known)
    numbers: Wholes = order[places].astype(np.int64)
    return numbers
