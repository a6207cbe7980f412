"""Turns keyword arguments into the fields of the engine's requests."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from . import _held
from ._errors import InputError
from ._model import Model, Models

# A built-in scenario's name, a file, or a model or an extension with its defaults.
Scenario: TypeAlias = str | os.PathLike[str] | type[Model]
Flags: TypeAlias = Mapping[str, object] | None
Request: TypeAlias = dict[str, Any]


def _plain(value: Any, key: str, files: dict[str, str]) -> Any:
    """A value as a scenario holds it. A graph or a table goes into `files`, and its path takes its place."""
    if _held.is_graph(value):
        files[_held.GRAPH.format(key)] = _held.graph_as_json(value)
        return _held.GRAPH.format(key)
    if _held.is_frame(value) or (key == "design" and isinstance(value, Mapping) and "path" not in value):
        columns, path = _held.lists_of(value), _held.TABLE.format(key)
        # A map would take an index for its first column of cells. Without its index, a narrow table of links
        # would have two other columns taken for the nodes.
        keeps_index = key == "design" or (len(value.columns) <= 2 and all(type(name) is str for name in value.columns))
        plain = columns if keeps_index else {str(name): columns[str(name)] for name in value.columns}
        files |= {path: _held.as_csv(plain), _held.COLUMNS.format(key): json.dumps(columns)}
        return {"path": path, "separator": ",", "header": True, "row_names": False}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping) and _held.is_frame(value.get("path")):
        keys = {name: own for name, own in value.items() if name != "path"}
        return _plain(value["path"], key, files) | _plain(keys, key, files)
    if isinstance(value, Mapping):
        return {str(name): _plain(own, f"{key}.{name}", files) for name, own in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist(), key, files)
    if isinstance(value, list | tuple | range):
        return [_plain(own, f"{key}.{place}", files) for place, own in enumerate(value, 1)]
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"`{key}` is {value}, and a scenario holds only finite numbers")
    if isinstance(value, str | int | float):
        return value
    raise TypeError(f"a scenario cannot hold {value!r}, which `{key}` is")


def _axes_apart(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """`None` leaves a key as it is, and `sweep` has an axis under each of its keys."""
    for key, value in values.items():
        if key == "sweep" and isinstance(value, Mapping):
            yield from _axes_apart({f"sweep.{name}": axis for name, axis in value.items()})
        elif value is not None:
            yield key, value


def selection_of(scenario: Scenario, models: Models, overrides: Mapping[str, Any]) -> tuple[Request, Models]:
    if isinstance(scenario, Model):
        raise TypeError(f"give the class, with its parameters as keywords, as in `run({type(scenario).__name__}, …)`")
    files: dict[str, str] = {}
    values = {key: _plain(value, key, files) for key, value in _axes_apart(overrides)}
    if isinstance(scenario, type):
        return {"scenario": scenario._name, "values": values, "files": files}, [scenario, *models]
    return {"scenario": os.fspath(scenario), "values": values, "files": files}, models


def values_of(changes: Mapping[str, Any]) -> dict[str, Any]:
    """The same for a run that is under way, which takes no more files."""
    for key, value in changes.items():
        if value is None:
            raise InputError(f"`{key}` cannot change to `None`, which no scenario can say; give it a value")
    return {key: _plain(value, key, {}) for key, value in changes.items()}


def fields_of(flags: Flags) -> Request:
    """The command line's flags, of which those that are `None` or `False` are left out."""
    given = {name.replace("-", "_"): own for name, own in (flags or {}).items() if own is not None and own is not False}
    fields = {name: _plain(own, name, {}) for name, own in given.items()}
    return fields | ({"set": [fields["set"]]} if isinstance(fields.get("set"), str) else {})
