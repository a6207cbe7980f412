"""Tables and graphs that people hold in memory. They are known by what they can do, so no package is imported."""

import csv
import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import InputError

# The paths of inputs that come from memory. The engine knows the first, and a table has the other two.
GRAPH, TABLE, COLUMNS = "<the graph {}>", "<the table {}>", "<the columns {}>"

ENDS = [("from", "to"), ("source", "target")]


def is_graph(value: object) -> bool:
    return all(hasattr(value, name) for name in ("nodes", "edges", "is_directed"))


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "dtypes")


def lists_of(table: Any) -> dict[str, list[Any]]:
    """The columns of a DataFrame, with any index that has a name, or of a mapping. A gap is `None`."""
    if any(getattr(getattr(table, "index", None), "names", ())):
        table = table.reset_index()
    names = list(table if isinstance(table, Mapping) else table.columns)
    if len(set(map(str, names))) < len(names):
        raise InputError("two columns of the table have one name")
    indexes = [
        list(table[name].keys()) for name in names if isinstance(table, Mapping) and hasattr(table[name], "keys")
    ]
    if any(isinstance(table[name], Mapping | str | set) for name in names) or indexes[1:] != indexes[:-1]:
        raise InputError("each column of a dict must be a list of values, in one order\nmake a DataFrame of it first")
    columns = {str(name): [_plain(cell) for cell in _cells(table[name])] for name in names}
    if len({len(cells) for cells in columns.values()}) > 1:
        raise InputError("the columns of the table differ in length")
    return columns


def _cells(column: Any) -> list[Any]:
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _plain(cell: Any) -> Any:
    """A value as JSON has it. One of a type that has no form there becomes its text."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, list | tuple):
        return [_plain(item) for item in cell]
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell:
        return None
    return cell if isinstance(cell, bool | int | float) else str(cell)


def _attribute(value: Any) -> Any:
    """NaN is a value there, and no gap."""
    return float(value) if isinstance(value, float | np.floating) else _plain(value)


def as_csv(columns: Mapping[str, list[Any]]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    table.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        table.writerow(cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in row)
    return text.getvalue()


def graph_as_json(graph: Any) -> str:
    """What `Graph::from_json` reads, and under `attributes` a list for each that any node has."""
    nodes = dict(graph.nodes(data=True))
    numbers = {node: number for number, node in enumerate(nodes)}
    links = [(numbers[one], numbers[other], _plain(own)) for one, other, own in graph.edges(data="weight", default=1)]
    if odd := [weight for *_, weight in links if not isinstance(weight, int | float) or not np.isfinite(weight)]:
        raise InputError(f"the `weight` of a link must be a finite number, but one is {odd[0]!r}")
    if len({link[:2] for link in links}) < len(links):
        raise InputError("the graph has parallel links, which a network cannot\nmerge them, and sum their weights")
    names = dict.fromkeys(name for own in nodes.values() for name in own)
    attributes = {str(name): [_attribute(own.get(name)) for own in nodes.values()] for name in names}
    return json.dumps(
        {
            "names": [str(node) for node in nodes],
            "links": [(one, other, float(weight)) for one, other, weight in links],
            "directed": bool(graph.is_directed()),
            # The engine passes over this, and could not read an infinity in it.
            "attributes": json.dumps(attributes),
        }
    )


def links_as_json(table: Any, is_directed: bool) -> str:
    """The same for a table of links."""
    columns = {name.lower(): cells for name, cells in lists_of(table).items()}
    weights = columns.pop("weight", None)
    ends = next(([columns[end] for end in pair] for pair in ENDS if set(pair) == set(columns)), None)
    if ends is None or any(None in cells for cells in (*ends, weights or ())):
        raise InputError("a table of links has just the columns `from`, `to` and perhaps `weight`, with no gaps")
    pairs = list(zip(*ends, strict=True))
    numbers = {node: number for number, node in enumerate(dict.fromkeys(node for pair in pairs for node in pair))}
    links = [
        (numbers[one], numbers[other], weight)
        for (one, other), weight in zip(pairs, weights or [1] * len(pairs), strict=True)
    ]
    return json.dumps({"names": list(map(str, numbers)), "links": links, "directed": is_directed, "attributes": "{}"})


def array_of(cells: list[Any]) -> Array | None:
    """Numbers, vectors or text, with NaN for a gap among numbers. `None` if the cells are of mixed types."""
    types = {type(cell) for cell in cells}
    if any(type(cell) is int and abs(cell) >= (2**63 if types == {int} else 2**53) for cell in cells):
        return None
    if types == {str} or types <= {bool, int, float}:
        return np.array(cells)
    if types <= {int, float, type(None)}:
        return np.array(cells, np.float64)
    if types == {list} and len({len(cell) for cell in cells}) == 1:
        items = array_of([item for cell in cells for item in cell])
        return None if items is None or items.dtype.kind == "U" else items.reshape(len(cells), -1)
    return None
