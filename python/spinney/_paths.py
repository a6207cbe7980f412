"""Paths that carry the keys which say how to read their files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# A path, or a mapping such as `{"path": "contacts.dat", "from": 2, "to": 3}`.
Input: TypeAlias = PathLike | Mapping[str, Any]


class KeyedPath(type(Path())):  # type: ignore[misc]
    """What a `Path` parameter holds if it was given as a table."""

    reading: Mapping[str, Any] = {}


def path_of(value: Input) -> Path:
    if not isinstance(value, Mapping):
        return Path(value)
    path = KeyedPath(value["path"])
    path.reading = {key: own for key, own in value.items() if key != "path"}
    return path


def as_json(value: Input) -> str:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), default=os.fspath)
    return json.dumps({"path": os.fspath(value), **(value.reading if isinstance(value, KeyedPath) else {})})
