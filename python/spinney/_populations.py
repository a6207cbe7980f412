"""Set-up that starts agents from a table, and gives nodes the attributes of a graph."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._agents import Agents
from ._chance import Chance
from ._declared import MOST_CATEGORIES, Columns, Default
from ._errors import InputError
from ._held import array_of
from ._me import Me

PLACE = ("x", "y", "heading_x", "heading_y", "node")


def default_for(cells: list[Any]) -> Default | None:
    """That of a column which can hold these values, if one can."""
    array = array_of(cells)
    if array is None or array.dtype.kind == "O" or array.ndim > 2 or 0 in array.shape[1:]:
        return None
    if array.dtype.kind != "U":
        zero: Default = np.zeros(array.shape[1:], array.dtype).tolist()
        return zero
    names = list(dict.fromkeys(cells))
    return names if len(names) <= MOST_CATEGORIES else None


def unusable(name: str) -> InputError:
    return InputError(
        f"the table's column `{name}` cannot be one of agents\n"
        f"that has numbers, flags, short vectors or up to {MOST_CATEGORIES} categories, with gaps only among "
        "decimals; drop it, or fill its gaps"
    )


def spawner(name: str, table: Mapping[str, list[Any]], columns: Columns, has_room: bool) -> Callable[..., None]:
    """A system that spawns an agent for each row, at random unless the row has a place."""
    rows = len(next(iter(table.values()), ()))
    kinds = table["kind"] if columns.kinds and "kind" in table else [""] * rows
    runs: list[tuple[int, dict[str, Any]]] = []
    for kind, run in itertools.groupby(range(rows), kinds.__getitem__):
        places, values = list(run), {}
        for column, cells in table.items():
            if not columns.is_of_another_kind(column.partition(".")[0], kind):
                values[column] = array_of([cells[place] for place in places])
                if values[column] is None:
                    raise unusable(column)
        runs.append((len(places), values | ({"kind": kind} if columns.kinds else {})))
    is_at_random = has_room and not {"x", "y", "node"} & set(table)

    def spawn(agents: Agents, chance: Chance) -> None:
        draws = chance.shared(name) if is_at_random else None
        for count, values in runs:
            agents.spawn(count, at_random=draws, **values)

    spawn.__name__ = name
    return spawn


def attribute_giver(attributes: Mapping[str, list[Any]]) -> Callable[[Me], None]:
    """A rule for the nodes. One that lacks an attribute keeps its default."""
    names = sorted(attributes, key=lambda name: name != "kind")

    def give_attributes(me: Me) -> None:
        for name in names:
            if (value := attributes[name][me.id]) is not None:
                setattr(me, name, value)

    return give_attributes
