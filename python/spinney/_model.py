"""Models written in Python, and their parameters."""

import dataclasses
import inspect
import json
import re
import types
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar, dataclass_transform

from . import _native
from ._errors import RunError
from ._paths import path_of
from ._plan import Plan
from ._reach import Reach

Value = TypeVar("Value")

PLAIN = {bool: "boolean", int: "integer", float: "number", str: "string"}


def param(
    default: Value,
    help: str = "",
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    changeable: bool = False,
) -> Value:
    """A parameter's default, with its help, the range of its numbers, and whether it may change during a run."""
    limits = {name: value for name, value in [("minimum", minimum), ("maximum", maximum)] if value is not None}
    about = {"help": help, "limits": limits, "changeable": changeable}
    field: Value = dataclasses.field(default_factory=lambda: default, metadata=about)
    return field


def _keep_parameter(heir: type, field: dataclasses.Field[Any]) -> None:
    """Where a subclass only gives a parameter another default, that keeps its type, help and range."""
    if field.name in vars(heir):
        heir.__annotations__.setdefault(field.name, field.type)
        if not isinstance(default := vars(heir)[field.name], dataclasses.Field):
            setattr(heir, field.name, dataclasses.field(default_factory=lambda: default, metadata=field.metadata))


@dataclass_transform(kw_only_default=True)
class Model:
    """A set of rules. Its annotated attributes are its parameters, and its docstring is its help.

    `class WolfSheep(Model, rounds=100)` is the model `wolf_sheep`, unless `name=` gives another.
    `class Tired(Model, extends="elves")` changes that model, and adds its parameters to it.

    A parameter is a `bool`, `int`, `float`, `str`, `Path` or `Literal` of strings, a `list` or a `tuple` of
    those, or such a type `| None` whose default is `None`. An instance is frozen: state belongs in the `Plan`.
    """

    _name: ClassVar[str]
    _rounds: ClassVar[int | None]

    def __init_subclass__(
        cls, *, name: str | None = None, rounds: int | None = None, extends: str | None = None
    ) -> None:
        if extends and (name or rounds is not None):
            raise TypeError("an extension has the name and the rounds of its model")
        usual = getattr(cls, "_rounds", 1_000_000)
        if usual is None and not name and rounds is None:
            extends = extends or cls._name
        cls._name = extends or name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        cls._rounds = None if extends else (usual or 1_000_000) if rounds is None else rounds
        for field in getattr(cls, "__dataclass_fields__", {}).values():
            _keep_parameter(cls, field)
        about = cls.__doc__
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)
        cls.__doc__ = about

    def build(self, plan: Plan) -> None:
        """Lays out the state, systems and results of one run."""
        raise NotImplementedError(f"`{type(self).__name__}` has no method `build`")


# Python's models and extensions, and perhaps a native module with a Rust crate's.
Models: TypeAlias = Sequence[type[Model] | types.ModuleType]


def _without_none(kind: Any) -> Any:
    is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    others = [own for own in typing.get_args(kind) if own is not type(None)]
    return others[0] if is_union and len(others) == 1 else kind


def _schema(kind: Any, limits: dict[str, float]) -> dict[str, Any]:
    kind = _without_none(kind)
    outer, inner = typing.get_origin(kind), typing.get_args(kind)
    if kind in PLAIN:
        return {"type": PLAIN[kind], **limits}
    if kind is Path:
        return dict(json.loads(_native.PATH_SCHEMA))
    if outer is Literal and all(isinstance(own, str) for own in inner):
        return {"type": "string", "enum": list(inner)}
    if outer is list or (outer is tuple and inner[-1] is ...):
        return {"type": "array", "items": _schema(inner[0], limits)}
    if outer is tuple:
        items = [_schema(own, limits) for own in inner]
        alike = items[0] if len(set(inner)) == 1 else items
        return {"type": "array", "items": alike, "minItems": len(items), "maxItems": len(items)}
    raise TypeError(f"a parameter cannot be a {kind}; one that takes a graph, a DataFrame or an array is a `Path`")


def _convert(value: Any, kind: Any) -> object:
    """A value from JSON as its annotation has it, so that `1` is `1.0` for a float."""
    kind = _without_none(kind)
    outer, inner = typing.get_origin(kind), typing.get_args(kind)
    if outer in (list, tuple) and value is not None:
        kinds = [inner[0]] * len(value) if outer is list or inner[-1] is ... else inner
        return outer(map(_convert, value, kinds))
    if kind is Path and value is not None:
        return path_of(value)
    return float(value) if kind is float and value is not None else value


class _Part:
    """A model or an extension, with the types, defaults and schemas of its parameters."""

    def __init__(self, model: type[Model]) -> None:
        hints, fields = typing.get_type_hints(model), dataclasses.fields(typing.cast(Any, model))
        self.model, self.kinds = model, {field.name: hints[field.name] for field in fields}
        self.defaults: dict[str, object] = {}
        self.schemas: dict[str, dict[str, Any]] = {}
        for field in fields:
            schema = self.schemas[field.name] = _schema(hints[field.name], field.metadata.get("limits", {}))
            schema["description"] = field.metadata.get("help", "")
            if field.metadata.get("changeable"):
                schema["changeable"] = True
            default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
            if _without_none(hints[field.name]) is not hints[field.name] and default is not None:
                raise TypeError(f"`{field.name}` can be `None` only if that is its default, as no scenario can say it")
            if default is not dataclasses.MISSING:
                self.defaults[field.name] = schema["default"] = default

    def build(self, plan: Plan, given: dict[str, object]) -> None:
        values = self.defaults | given
        values = {name: _convert(values[name], kind) for name, kind in self.kinds.items()}
        self.model(**values).build(plan)


def _with_parts(engine: Any, name: str, parts: list[_Part]) -> Any:
    """One plan serves a model and its Python extensions, so that they share their state."""
    parts = sorted(parts, key=lambda part: part.model._rounds is None)
    rounds = parts[0].model._rounds
    if any(part.model._rounds is not None for part in parts[1:]):
        raise RunError(f"two models are named `{name}`")
    schema = {
        "description": inspect.cleandoc(parts[0].model.__doc__ or ""),
        "properties": {key: own for part in parts for key, own in part.schemas.items()},
        "required": [key for part in parts for key in part.kinds if key not in part.defaults],
    }

    def build(builder: Any, params: str) -> None:
        plan, given = Plan(builder, is_extension=rounds is None), json.loads(params)
        for part in parts:
            part.build(plan, given)
        plan._finish([part.model for part in parts])

    return engine.with_model(name, rounds, json.dumps(schema, default=str), build)


def engine_with(models: Models) -> Any:
    """The native engine that knows these beside the built-in models."""
    modules = [own for own in models if isinstance(own, types.ModuleType)] or [_native]
    if len(modules) > 1 or not hasattr(modules[0], "engine"):
        raise TypeError("`models` can have one module, which `spinney_python::Exports` has made")
    by_name: dict[str, list[_Part]] = {}
    for model in dict.fromkeys(own for own in models if not isinstance(own, types.ModuleType)):
        if not (isinstance(model, type) and issubclass(model, Model)):
            raise TypeError(f"expected a subclass of `spinney.Model`, but got {model!r}")
        by_name.setdefault(model._name, []).append(_Part(model))
    engine = modules[0].engine
    for name, parts in by_name.items():
        engine = _with_parts(engine, name, parts)
    return engine.fingerprinted(lambda: Reach(models).fingerprint(modules[0]))
