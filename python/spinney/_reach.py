"""A fingerprint of all the code and data that some models can reach, which stored work is held to."""

import dis
import functools
import glob
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

SCALARS = (type(None), bool, int, float, complex, str, bytes)
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@functools.lru_cache(maxsize=4096)
def _imports(function: CodeType) -> list[str]:
    steps = [step for code in _codes(function) for step in dis.get_instructions(code)]
    places = [place for place, step in enumerate(steps) if step.opname == "IMPORT_NAME"]
    return ["." * (steps[place - 2].argval or 0) + steps[place].argval for place in places]


@functools.lru_cache(maxsize=4096)
def _is_installed(file: str | None) -> bool:
    path = Path(file or STANDARD_LIBRARY)
    if {"site-packages", "dist-packages"} & set(path.parts) or path.is_relative_to(STANDARD_LIBRARY):
        return True
    # Any folder may have libraries, as after `pip install --target`. Each has its record beside it.
    return any(any(folder.parent.glob(f"{glob.escape(folder.name)}-*.dist-info")) for folder in path.parents)


def contents_of(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # It is not assigned yet.
        return None


class Reach:
    """Walks from models to their methods, from functions to what they name, and from objects to their parts.

    It stops at installed libraries, which count by their versions. Line numbers and comments do not count.
    """

    def __init__(self, models: Iterable[type | ModuleType]) -> None:
        self._roots = list(models)
        self._packages = {root.__module__.partition(".")[0] for root in self._roots if isinstance(root, type)}

    def _is_library(self, name: str | None, file: str | None) -> bool:
        package = (name or "").partition(".")[0]
        if package in self._packages or (file is None and package not in sys.stdlib_module_names):
            return False
        return package == "spinney" or _is_installed(file)

    def _version(self, name: str | None) -> str | None:
        """That of the library which has a module, or `None` if the module is the user's."""
        if not self._is_library(name, getattr(sys.modules.get(name or ""), "__file__", None)):
            return None
        return str(getattr(sys.modules.get((name or "").partition(".")[0]), "__version__", ""))

    def _imported_by(self, function: FunctionType) -> Iterator[object]:
        """The source of each module of the user's that it imports as it runs."""
        for name in _imports(function.__code__):
            try:
                found = importlib.util.find_spec(name, function.__globals__.get("__package__"))
            except (ImportError, ValueError):
                continue
            if found and found.has_location and not self._is_library(found.name, found.origin):
                yield importlib.import_module(found.name)

    def _of_function(self, function: FunctionType) -> list[object]:
        cells = [contents_of(cell) for cell in function.__closure__ or ()]
        held = [cells, function.__defaults__, function.__kwdefaults__, vars(function)]
        if (version := self._version(function.__globals__.get("__name__"))) is not None:
            return [function.__qualname__, version, cells, vars(function)]
        names = sorted({name for code in _codes(function.__code__) for name in code.co_names})
        named = {name: function.__globals__[name] for name in names if name in function.__globals__}
        if "globals" in names:
            named = self._members(function.__globals__)
        return [function.__code__, *held, named, *self._imported_by(function)]

    @staticmethod
    def _members(namespace: Mapping[str, object]) -> dict[str, object]:
        """A class's or a module's, without the notes that Python keeps there."""
        return {name: value for name, value in namespace.items() if callable(value) or not name.startswith("__")}

    def parts(self, value: Any) -> list[object]:
        """What a value is made of."""
        if isinstance(value, Mapping) and type(value).__module__ == "builtins":
            return [part for item in value.items() for part in item]
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (set, frozenset):
            return sorted(value, key=lambda item: self.digest([item]))
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, value.tobytes()]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable]
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, ModuleType):
            version = self._version(value.__name__)
            if version is None and (file := getattr(value, "__file__", None)) and not file.endswith(".py"):
                return [Path(file).read_bytes()]
            return [self._members(vars(value))] if version is None else [value.__name__, version]
        if isinstance(value, type):
            version = self._version(value.__module__)
            members = [value.__bases__, self._members(vars(value))] if version is None else [version]
            return [value.__qualname__, *members]
        if callable(value) or isinstance(value, classmethod):
            if (wrapped := getattr(value, "__wrapped__", None)) is not None:
                return [wrapped]
        try:
            made = value.__reduce_ex__(4)
        except Exception:  # A file or a lock, say, has no parts to be had.
            return [getattr(value, "__dict__", None)]
        return (
            [made] if isinstance(made, str) else [list(part) if isinstance(part, Iterator) else part for part in made]
        )

    def digest(self, values: Iterable[object]) -> bytes:
        return self._digest(list(values), {})

    def digests(self, values: Iterable[object]) -> list[bytes]:
        """One for each value. A part that several have counts in the first."""
        seen: dict[int, tuple[int, object]] = {}
        return [self._digest([value], seen) for value in values]

    def _digest(self, waiting: list[object], seen: dict[int, tuple[int, object]]) -> bytes:
        """`seen` keeps each value beside its number, so that no other can get its identity."""
        total = hashlib.blake2b(digest_size=8)
        while waiting:
            value = waiting.pop()
            if isinstance(value, bytes):
                total.update(b"%d:%b" % (len(value), value))
            elif type(value) in SCALARS:
                total.update(f"{hex(value) if type(value) is int else value!r};".encode(errors="surrogatepass"))
            elif id(value) in seen and type(value) is not tuple:
                total.update(b"@%d;" % seen[id(value)][0])
            else:
                if type(value) is not tuple:
                    seen[id(value)] = (len(seen), value)
                parts = self.parts(value)
                total.update(f"{type(value).__qualname__}/{len(parts)};".encode())
                waiting.extend(parts)
        return total.digest()

    def fingerprint(self, native: ModuleType) -> int:
        """`native` is the module that has the engine."""
        return int.from_bytes(self.digest([Path(native.__file__ or "").read_bytes(), *self._roots]))
