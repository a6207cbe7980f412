"""Makes users' arguments the flat arrays that the native module takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._columns import AS_FLAGS, Column, Ids, guarded, is_column_of_bits, unchanged

Array: TypeAlias = NDArray[Any]
Wholes: TypeAlias = NDArray[np.int64]
Decimals: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

# Some agents: a flag for each of all of them, or their rows, or `None` for all.
Which: TypeAlias = ArrayLike | None


# So many rows, one for each agent, are never all 0 or 1 by chance.
MANY = 8


def _without_decimals(values: ArrayLike, dtype: np.dtype[Any]) -> ArrayLike:
    """Decimals that are meant as whole numbers become those, if none has a fraction."""
    array = np.asarray(values)
    if array.dtype.kind != "f" or dtype.kind not in "iu":
        return values
    unchanged(array, dtype)
    return array.astype(dtype)


def fitted(old: Array, values: ArrayLike) -> Array:
    """`values` in a new array with the shape and the type of `old`. It refuses to change a whole number."""
    new = np.empty(old.shape, old.dtype)
    np.copyto(new, _without_decimals(values, new.dtype))
    if new.dtype.kind in "iu" and np.asarray(values).dtype != new.dtype and (new != values).any():
        raise OverflowError(f"a value does not fit the type {new.dtype}")
    return guarded(new, isinstance(old, Column) and old.is_lent)


def as_rows(values: ArrayLike) -> Array:
    if isinstance(values, Ids) and values.are_ids:
        raise TypeError("expected rows, and not ids, which differ once an agent has died; `agents.rows` converts")
    if is_column_of_bits(values):
        raise TypeError(AS_FLAGS)
    return np.asarray(values)


def flat(values: ArrayLike, dtype: DTypeLike, count: int | None = None) -> Array:
    """One value for each of `count`, or one for all. It refuses to drop a fraction."""
    array = np.atleast_1d(np.asarray(_without_decimals(values, np.dtype(dtype))))
    if array.dtype.kind == "u":
        unchanged(array, np.dtype(dtype))
    if array.ndim > 1 or (count is not None and len(array) not in (1, count)):
        wanted = "a flat array" if count is None else f"one value or {count}"
        raise ValueError(f"expected {wanted}, but got the shape {array.shape}")
    if count is not None and len(array) != count:
        array = array.repeat(count)
    return array.astype(dtype, order="C", casting="same_kind" if array.size else "unsafe", copy=False)


def rows_of(which: Which, count: int) -> Wholes:
    if which is None:
        return np.arange(count, dtype=np.int64)
    array = as_rows(which)
    if array.dtype != bool:
        if array.shape == (count,) and count >= MANY and 0 <= array.min() <= array.max() <= 1:
            raise TypeError(AS_FLAGS)
        return flat(array, np.int64)
    if array.shape != (count,):
        raise ValueError(f"expected a flag for each of {count} agents, but got the shape {array.shape}")
    return array.nonzero()[0]


def for_rows(values: ArrayLike, dtype: DTypeLike, which: Which, rows: Wholes) -> Array:
    """A value for each of `rows`. Beside flags, a value for every agent is not in doubt, and serves too."""
    if which is not None and np.asarray(which).dtype == bool and np.shape(values) == np.shape(which):
        values = np.asarray(values)[rows]
    return flat(values, dtype, len(rows))
