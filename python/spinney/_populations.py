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
from ._places import Network


def default_for(cells: list[Any]) -> Default | None:
    """That of a column which can hold these values, if one can."""
    array = array_of(cells)
    if array is None or array.ndim > 2 or 0 in array.shape[1:]:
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
    """A system that spawns an agent for each row, at random unless the row has a place.

    `node_name` names a node, and `node` is its id.
    """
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
            elif any(cells[place] is not None for place in places):
                raise InputError(
                    f"the table gives `{column}` to an agent of the kind {kind!r}, which has no such column\n"
                    "give each row its `kind`, and leave gaps in the columns of other kinds"
                )
        runs.append((len(places), values | ({"kind": kind} if columns.kinds else {})))
    is_at_random = has_room and not {"x", "y", "node"} & set(table)

    def spawn(agents: Agents, chance: Chance) -> None:
        draws = chance.shared(name) if is_at_random else None
        for count, values in runs:
            agents.spawn(count, at_random=draws, **values)

    def spawn_on_named_nodes(agents: Agents, network: Network) -> None:
        for count, values in runs:
            own = {column: cells for column, cells in values.items() if column != "node_name"}
            own["node"] = agents.id[[network.find(node) for node in values["node_name"]]]
            agents.spawn(count, **own)

    system: Callable[..., None] = spawn_on_named_nodes if "node_name" in table else spawn
    system.__name__ = name
    return system


def attribute_giver(attributes: Mapping[str, list[Any]]) -> Callable[[Me], None]:
    """A rule for the nodes. One that lacks an attribute keeps its default."""
    names = sorted(attributes, key=lambda name: name != "kind")

    def give_attributes(me: Me) -> None:
        for name in names:
            if (value := attributes[name][me.id]) is not None:
                setattr(me, name, value)

    return give_attributes
