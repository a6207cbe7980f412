"""The arrays that a system is given. They refuse two slips that NumPy lets pass."""

from collections.abc import Callable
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
        part = super().__getitem__(index)
        if type(part) is WholeColumn and type(part.base) is np.ndarray:
            # This is a copy, to which older versions of NumPy pass on the read-only flag.
            np.ndarray.setflags(part, write=True)
        return part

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
    """The column `id`, marked so that it is never taken for rows."""

    are_ids = False
    """It holds for a part or a copy too, but not for a new array in its likeness, nor once it is written to."""

    def _marked(self, part: Any) -> Any:
        if isinstance(part, Ids):
            part.are_ids = self.are_ids
        return part

    def __getitem__(self, index: Any) -> Any:
        return self._marked(super().__getitem__(index))

    def copy(self, *arguments: Any, **options: Any) -> Any:
        return self._marked(super().copy(*arguments, **options))

    def __setitem__(self, index: Any, values: Any) -> None:
        super().__setitem__(index, values)
        self.are_ids = getattr(values, "are_ids", False)


class WholeColumn(Column):
    """An array of whole numbers or flags that refuses a value which it would change, as do those made from it.

    The memory of a column or of the state is read-only to NumPy, so that no plain view of it can skip the checks.
    """

    _twin: np.ndarray[Any, Any] | None = None
    """The plain view of read-only memory through which checked writes go. It is never handed out."""

    def _opened(self) -> np.ndarray[Any, Any]:
        """The plain array to write to. A view finds its place in the twin of its base."""
        twin = self._twin
        if twin is not None and twin.shape == self.shape:
            return twin
        base = self.base
        if not isinstance(base, WholeColumn) or base._twin is None or self.dtype.kind not in "biu":
            return self.view(np.ndarray)
        offset = self.ctypes.data - base.ctypes.data if self.size else 0
        self._twin = np.ndarray(self.shape, self.dtype, base._twin, offset, self.strides)
        return self._twin

    @property
    def flags(self) -> Any:
        opened = self._opened()
        return opened.flags if opened is self._twin else super().flags

    def setflags(self, *arguments: Any, **options: Any) -> None:
        opened = self._opened()
        np.ndarray.setflags(opened if opened is self._twin else self, *arguments, **options)

    def __setitem__(self, index: Any, values: Any) -> None:
        self._check_index(index)
        self._opened()[index] = unchanged(values, self.dtype)

    def fill(self, value: Any) -> None:
        self._opened().fill(unchanged(value, self.dtype))

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        self._opened().put(indices, unchanged(values, self.dtype), mode)

    def sort(self, *arguments: Any, **options: Any) -> None:
        self._opened().sort(*arguments, **options)

    def partition(self, *arguments: Any, **options: Any) -> None:
        self._opened().partition(*arguments, **options)

    @property
    def flat(self) -> Any:
        return self.reshape(-1) if self.ndim == 1 or super().flags.c_contiguous else super().flat

    @flat.setter
    def flat(self, values: Any) -> None:
        self._opened().flat = unchanged(values, self.dtype)  # type: ignore[misc]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        plain = [_plain(value) for value in inputs]
        if ufunc is np.invert and is_column_of_bits(inputs[0]):
            raise TypeError("`~` makes -1 and -2 of these 0s and 1s; for flags write `~(values == 1)`")
        if method == "at":
            _check_at(ufunc, *inputs)
            plain[0] = _opened(inputs[0])
        if "where" in options:
            options["where"] = _plain(options["where"])
        outputs = options.get("out")
        if not outputs:
            return _made_from(inputs, getattr(ufunc, method)(*plain, **options))
        # Another library, such as pandas, would fill the outputs in its own way.
        plain = [np.asarray(value) if hasattr(value, "__array_ufunc__") else value for value in plain]
        if (method != "__call__" or options.get("casting") == "unsafe") and any(map(_is_locked, outputs)):
            # NumPy would cast whatever comes out, so that is worked out apart.
            options["out"] = (None,) * len(outputs) if len(outputs) > 1 else None
            results = getattr(ufunc, method)(*plain, **options)
            results = results if len(outputs) > 1 else (results,)
            for output, result in zip(outputs, results, strict=True):
                if output is not None:
                    np.copyto(output, result, "unsafe", options.get("where", True) if method == "__call__" else True)
        else:
            try:
                results = getattr(ufunc, method)(*plain, **{**options, "out": tuple(map(_opened, outputs))})
            except TypeError as error:
                if "Cannot cast" in str(error):
                    raise ValueError(f"decimals cannot be written into whole numbers in place; {ROUND_IT}") from None
                raise
        if len(outputs) == 1:
            return outputs[0]
        return tuple(result if output is None else output for output, result in zip(outputs, results, strict=True))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in _WRITERS:
            return _WRITERS[function](*arguments, **options)
        if _is_locked(output := options.get("out")) and "where" not in options:
            output[...] = function(*arguments, **{**options, "out": None})
            return output
        place = _CAST_ARGUMENT.get(function)
        if place is not None and len(arguments) > place and isinstance(arguments[0], WholeColumn):
            unchanged(arguments[place], arguments[0].dtype)
        result = super().__array_function__(function, types, arguments, options)
        return _made_from(arguments, result) if function in _KEEP_THE_TYPE else result


def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if isinstance(dst, WholeColumn):
        unchanged(src if where is True else np.where(where, src, False), dst.dtype)
    np.copyto(_opened(dst), _plain(src), casting, _plain(where))


def _putmask(a: Any, mask: Any, values: Any) -> None:
    np.putmask(_opened(a), _plain(mask), _checked(values, a))


def _place(arr: Any, mask: Any, vals: Any) -> None:
    np.place(_opened(arr), _plain(mask), _checked(vals, arr))


# Functions that write straight into the memory of their first argument, with stand-ins that take the same names.
_WRITERS: dict[object, Callable[..., None]] = {np.copyto: _copyto, np.putmask: _putmask, np.place: _place}


# Functions that cast one of their arguments to the type of their first, with its place.
_CAST_ARGUMENT: dict[object, int] = {np.insert: 2, np.full_like: 1}


# Functions whose result is used as the column itself would be.
_KEEP_THE_TYPE: set[object] = {np.where, np.copy, np.concatenate, np.select, np.choose}


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Column) else value


def _opened(value: Any) -> Any:
    return value._opened() if isinstance(value, WholeColumn) else _plain(value)


def _is_locked(value: Any) -> bool:
    return isinstance(value, WholeColumn) and value._opened() is value._twin


def _checked(values: Any, target: Any) -> Any:
    return _plain(unchanged(values, target.dtype) if isinstance(target, WholeColumn) else values)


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
        if np.asarray(result).dtype.kind not in "biu":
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
    if type(values) is int and dtype == np.int64 and abs(values) < 2**63:
        return values
    given = np.asarray(values)
    with np.errstate(invalid="ignore"):
        differs = given.astype(dtype) != given
    if np.any(differs):
        raise ValueError(f"{given[differs].flat[0]} does not fit in an array of {dtype}; {ROUND_IT}")
    return values


def guarded(array: np.ndarray[Any, Any], is_column: bool) -> Column:
    """Takes over a new array in C order, which nothing else may write to."""
    view: Column
    if array.dtype.kind in "biu":
        twin = array.view()
        array.setflags(write=False)
        if isinstance(array.base, np.ndarray):
            array.base.setflags(write=False)
        view = array.view(WholeColumn)
        view._twin = twin
    else:
        view = array.view(Column)
    view.is_lent = is_column
    return view
