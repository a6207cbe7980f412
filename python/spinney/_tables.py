"""Columns of a table that are not plain numbers, in types that pandas and polars can save."""

from typing import Any

import numpy as np

from ._arrays import Array


class WithGaps(np.ma.MaskedArray[Any, Any]):
    """Text, flags or large whole numbers, of which some are missing. A missing one reads as `None`."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)  # type: ignore[no-untyped-call, unused-ignore]
        return None if item is np.ma.masked else item


def column_of(values: list[Any]) -> Array:
    kinds = {type(value) for value in values if value is not None} or {str}
    blank: object
    dtype: type
    if kinds == {str}:
        blank, dtype = "", object
    elif kinds == {bool}:
        blank, dtype = False, np.bool_
    elif kinds == {int} and not min(value or 0 for value in values) < 0 <= max(value or 0 for value in values) - 2**63:
        blank, dtype = 0, np.uint64 if any(value and value >= 2**63 for value in values) else np.int64
    elif kinds <= {bool, int, float}:
        return np.array([np.nan if value is None else value for value in values], np.float64)
    else:
        return np.fromiter(values, object, len(values))
    filled = np.array([blank if value is None else value for value in values], dtype)
    gaps = [value is None for value in values]
    return WithGaps(filled, mask=gaps) if any(gaps) else filled  # type: ignore[no-untyped-call, unused-ignore]
