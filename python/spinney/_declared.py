"""The columns and the kinds of agent that a plan has declared."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._categories import Category
from ._columns import unchanged
from ._errors import RunError

# A number or a flag, a short vector of those, or the names of some categories.
Default: TypeAlias = bool | int | float | Sequence[float] | Sequence[str]

# The columns that a grid or a space gives agents.
PLACE = ("x", "y", "heading_x", "heading_y")

DTYPES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
MOST_CATEGORIES = 1000
MOST_KINDS = 63


class Columns:
    """The engine has a column of numbers for each part of a vector, and numbers the categories."""

    def __init__(self, builder: Any, take_name: Callable[[str, object], None]) -> None:
        self._builder, self._take_name = builder, take_name
        self.dtypes: dict[str, type] = {}
        """Of each of the engine's columns."""
        self.vectors: dict[str, list[str]] = {}
        self.categories: dict[str, list[str]] = {}
        self.kinds: dict[str, dict[str, object]] = {}
        """The defaults of each kind's own columns."""
        self._forms: dict[str, object] = {}

    def names(self) -> list[str]:
        return list(self._forms)

    def parts(self, name: str) -> list[str]:
        return self.vectors.get(name, [name])

    def is_of_another_kind(self, name: str, kind: str) -> bool:
        return name not in self.kinds.get(kind, ()) and any(name in own for own in self.kinds.values())

    def _add_numbers(self, name: str, default: bool | int | float, dtype: type) -> None:
        self.dtypes[name] = dtype
        self._builder.add_column(name, default)

    def _add_category(self, column: str, name: str) -> None:
        self.categories[column].append(name)
        self._builder.add_category(column, Category(name, column, self.categories[column]))

    def add(self, name: str, default: Default, *, may_repeat: bool = False) -> object:
        """Declares a column, and returns what an agent starts with."""
        array = np.asarray(default)
        dtype, value = DTYPES.get(array.dtype.kind), array.tolist()
        are_names = array.ndim == 1 and array.dtype.kind == "U"
        if array.ndim > 1 or array.size == 0 or not (dtype or are_names):
            raise RunError(
                f"the column `{name}` must be a bool, an int or a float, or a tuple of those\n"
                "for categories, list all their names with the default first, as in `mood=['calm', 'angry']`"
            )
        if are_names and not len(value) == len(set(value)) <= MOST_CATEGORIES:
            raise RunError(f"the column `{name}` must have up to {MOST_CATEGORIES} categories, each once")
        form = set(value) if are_names else (dtype, array.shape)
        if may_repeat and name in self._forms:
            if self._forms[name] != form:
                raise RunError(f"two kinds have a column `{name}`, which must be of one type in both")
            return value[0] if are_names else value
        self._take_name(name, value)
        self._forms[name] = form
        if dtype is None:
            self._add_numbers(name, 0, np.int64)
            self.categories[name] = []
            for category in value:
                self._add_category(name, category)
            return value[0]
        unchanged(array, np.dtype(dtype))
        if array.ndim:
            self.vectors[name] = [f"{name}.{place + 1}" for place in range(len(value))]
        for part, number in zip(self.parts(name), array.ravel().tolist(), strict=True):
            self._add_numbers(part, number, dtype)
        if array.ndim:
            self._builder.add_vector(name, len(value))
        return value

    def add_kind(self, kind: str, defaults: Mapping[str, Default]) -> None:
        if len(self.kinds) == MOST_KINDS:
            raise RunError(f"a model can have {MOST_KINDS} kinds of agent\nuse a column of categories")
        if not self.kinds:
            self.add("kind", [""])
        known = {name for own in self.kinds.values() for name in own}
        self.kinds[kind] = {name: self.add(name, own, may_repeat=name in known) for name, own in defaults.items()}
        self._take_name(kind, self.kinds[kind])
        self._add_category("kind", kind)
        self._builder.add_kind(self.kinds[kind])
