"""Makes users' arguments the flat arrays that the native module takes."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import Note

Array: TypeAlias = NDArray[Any]
Wholes: TypeAlias = NDArray[np.int64]
Decimals: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

# Some agents: a flag for each of all of them, or their rows, or `None` for all.
Which: TypeAlias = ArrayLike | None


class Ids(np.ndarray[Any, Any]):
    """The column `id`, or part of it, marked so that it is never taken for rows. Sums of it are plain arrays."""

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        return array.view(np.ndarray) if array.ndim else array[()]


def fitted(old: Array, values: ArrayLike) -> Array:
    """`values` in a new array with the shape and the type of `old`. It refuses to change a whole number."""
    new = np.empty_like(old)
    np.copyto(new, values)
    if new.dtype.kind in "iu" and np.asarray(values).dtype != new.dtype and (new != values).any():
        raise OverflowError(f"a value does not fit the type {new.dtype}")
    return new


def as_rows(values: ArrayLike) -> Array:
    if isinstance(values, Ids):
        raise TypeError("expected rows, and not ids, which differ once an agent has died; `agents.rows` converts")
    return np.asarray(values)


def flat(values: ArrayLike, dtype: DTypeLike, count: int | None = None) -> Array:
    """One value for each of `count`, or one for all. It refuses to drop a fraction."""
    array = np.atleast_1d(values)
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
        if array.shape == (count,) and count >= 8 and array.max() <= 1:
            warnings.warn("0s and 1s are taken as rows; for flags, write `values > 0`", Note, stacklevel=3)
        return flat(array, np.int64)
    if array.shape != (count,):
        raise ValueError(f"expected a flag for each of {count} agents, but got the shape {array.shape}")
    return array.nonzero()[0]


def for_rows(values: ArrayLike, dtype: DTypeLike, which: Which, rows: Wholes) -> Array:
    """A value for each of `rows`. Beside flags, a value for every agent is not in doubt, and serves too."""
    if which is not None and np.asarray(which).dtype == bool and np.shape(values) == np.shape(which):
        values = np.asarray(values)[rows]
    return flat(values, dtype, len(rows))
