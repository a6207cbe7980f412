"""The arrays that a system is given. They refuse two slips that NumPy lets pass."""

from typing import Any

import numpy as np

AS_FLAGS = (
    "these 0s and 1s would be taken as the rows 0 and 1; for flags write `values == 1`, "
    "or give the column a default of `False`"
)


ROUND_IT = "round it yourself, as in `agents.x = np.round(…)`, or give the column a default such as `0.0`"


class Column(np.ndarray[Any, Any]):
    """An array that refuses a column of 0s and 1s as its index."""

    is_lent = False
    """Whether it is a whole column of the agents, or is worked out from one of 0s and 1s."""

    def _check_index(self, index: object) -> None:
        if self.is_lent and is_column_of_bits(index):
            raise TypeError(AS_FLAGS)

    def __getitem__(self, index: Any) -> Any:
        self._check_index(index)
        return super().__getitem__(index)

    def __setitem__(self, index: Any, values: Any) -> None:
        self._check_index(index)
        super().__setitem__(index, values)

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        if array is self:
            return self
        return array.view(np.ndarray) if array.ndim else array[()]

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


class Ids(Column):
    """The column `id`, or part of it, marked so that it is never taken for rows. Sums of it are plain arrays."""


class WholeColumn(Column):
    """An array of whole numbers or flags that refuses a value which it would change, as do those made from it."""

    def __setitem__(self, index: Any, values: Any) -> None:
        super().__setitem__(index, unchanged(values, self.dtype))

    def fill(self, value: Any) -> None:
        super().fill(unchanged(value, self.dtype))

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        super().put(indices, unchanged(values, self.dtype), mode)

    @property
    def flat(self) -> Any:
        return self.reshape(-1) if self.flags.c_contiguous else super().flat

    @flat.setter
    def flat(self, values: Any) -> None:
        self.view(np.ndarray).flat = unchanged(values, self.dtype)  # type: ignore[misc]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        plain = [_plain(value) for value in inputs]
        if ufunc is np.invert and is_column_of_bits(inputs[0]):
            raise TypeError("`~` makes -1 and -2 of these 0s and 1s; for flags write `~(values == 1)`")
        if method == "at":
            _check_at(ufunc, *inputs)
        if outputs := options.get("out"):
            options["out"] = tuple(map(_plain, outputs))
        if "where" in options:
            options["where"] = _plain(options["where"])
        try:
            result = getattr(ufunc, method)(*plain, **options)
        except TypeError as error:
            if outputs and "Cannot cast" in str(error):
                raise ValueError(f"decimals cannot be written into whole numbers in place; {ROUND_IT}") from None
            raise
        if outputs and len(outputs) == 1:
            return outputs[0]
        return _made_from(inputs, result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        place = _WRITTEN_ARGUMENT.get(function)
        if place is not None and len(arguments) > place and isinstance(arguments[0], WholeColumn):
            unchanged(arguments[place], arguments[0].dtype)
        result = super().__array_function__(function, types, arguments, options)
        return _made_from(arguments, result) if function in _KEEP_THE_TYPE else result


# Functions that cast one of their arguments to the type of their first, with its place.
_WRITTEN_ARGUMENT: dict[object, int] = {np.putmask: 2, np.place: 2, np.insert: 2, np.full_like: 1}


# Functions whose result is used as the column itself would be.
_KEEP_THE_TYPE: set[object] = {np.where, np.copy, np.concatenate, np.select, np.choose}


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Column) else value


def _made_from(inputs: Any, result: Any) -> Any:
    if type(result) is not np.ndarray or result.dtype.kind not in "iu":
        return result
    column = result.view(WholeColumn)
    is_bits = result.size and result.max() <= 1
    column.is_lent = bool(is_bits) and any(is_column_of_bits(part) and part.shape == result.shape for part in inputs)
    return column


def _check_at(ufunc: Any, target: Any, index: Any, *operands: Any) -> None:
    """`ufunc.at` casts each result to the type of its target."""
    if isinstance(target, Column):
        target._check_index(index)
    if isinstance(target, WholeColumn):
        result = ufunc(_plain(target)[_plain(index)], *map(_plain, operands))
        if np.asarray(result).dtype.kind == "f":
            unchanged(result, target.dtype)


def is_column_of_bits(values: object) -> bool:
    if not (isinstance(values, WholeColumn) and values.is_lent and values.dtype != bool and len(values)):
        return False
    plain = values.view(np.ndarray)
    return bool(plain.max() <= 1 and plain.min() >= 0)


def unchanged(values: Any, dtype: np.dtype[Any]) -> Any:
    """`values`, if they would be the same as whole numbers or flags of this type."""
    if dtype.kind not in "biu" or type(values) is bool or getattr(values, "dtype", None) in (dtype, bool):
        return values
    given = np.asarray(values)
    with np.errstate(invalid="ignore"):
        differs = given.astype(dtype) != given
    if np.any(differs):
        raise ValueError(f"{given[differs].flat[0]} does not fit in an array of {dtype}; {ROUND_IT}")
    return values


def guarded(array: np.ndarray[Any, Any], is_column: bool) -> Column:
    view: Column = array.view(WholeColumn if array.dtype.kind in "biu" else Column)
    view.is_lent = is_column
    return view
