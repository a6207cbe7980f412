"""Turns keyword arguments into the command line's overrides and flags."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from ._model import Model, Models

# A built-in scenario's name, a file, or a model or an extension with its defaults.
Scenario: TypeAlias = str | os.PathLike[str] | type[Model]
Flags: TypeAlias = Mapping[str, object] | None


def name_and_models(scenario: Scenario, models: Models) -> tuple[str, Models]:
    if isinstance(scenario, type):
        return scenario._name, [scenario, *models]
    return os.fspath(scenario), models


def _toml(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return _toml(os.fspath(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(str(key))} = {_toml(own)}" for key, own in value.items()) + "}"
    if hasattr(value, "tolist"):
        return _toml(value.tolist())
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, str | int | float):
        return json.dumps(value, ensure_ascii=False, allow_nan=False).replace("\x7f", "\\u007f")
    raise TypeError(f"a scenario cannot hold {value!r}")


def overrides_of(values: Mapping[str, Any]) -> Iterator[str]:
    """`None` leaves a key as it is, and `sweep` has an axis under each of its keys."""
    for key, value in values.items():
        if key == "sweep" and isinstance(value, Mapping):
            yield from overrides_of({f"sweep.{name}": axis for name, axis in value.items()})
        elif value is not None:
            yield f"{key}={_toml(value)}"


def arguments_of(overrides: Mapping[str, Any], flags: Mapping[str, object]) -> list[str]:
    arguments = [f"--set={own}" for own in overrides_of(overrides)]
    for name, value in flags.items():
        if value is not None and value is not False:
            arguments.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return arguments
