"""The list of rules that a model writes and an extension edits."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from ._agents import Agents
from ._arrays import Decimals
from ._chance import Chance
from ._columns import unchanged
from ._errors import RunError
from ._outside import Watch
from ._paths import Input, as_json
from ._places import Grid, Network, Space
from ._read_only import guarding_writes
from ._systems import Declared, name_of, parameters_of

Stage: TypeAlias = Literal["propose", "resolve", "move", "rotate", "observe"]
Clash: TypeAlias = Literal["withdraw", "random", "priority", "share"]
OwnSystem: TypeAlias = Literal["resolve_clashes", "move_agents", "move_points"]
System: TypeAlias = Callable[..., object]
Rule: TypeAlias = System | OwnSystem
Names: TypeAlias = str | Iterable[str]

# What `writes` can have besides the model's own names.
CHANGES = ("proposal", "agents", "links")
TAKEN = ("id", "x", "y", "heading_x", "heading_y", "course", *CHANGES, *dir(Agents))


def _one_of(name: str, choices: Iterable[str], what: str) -> None:
    if name not in choices:
        raise RunError(f"there is no {what} `{name}`\nchoose from " + ", ".join(f"`{own}`" for own in choices))


def _is_link(one: object, other: object, weight: object = None) -> bool:
    return all(isinstance(end, Integral) and int(end) >= 0 for end in (one, other)) and isinstance(weight, Real)


class Plan:
    """A simulation being laid out: its space, its state, its systems in order, and what it reports.

    A system is a function or a method whose parameters are some of `agents`, `state`, `chance`, `round`,
    `grid`, `space` and `network`. `writes` names the columns and the state that it changes, and may have
    `"proposal"`, `"agents"` for births and deaths, and `"links"`. It must keep nothing anywhere else.
    """

    def __init__(self, builder: Any, is_extension: bool) -> None:
        self._builder = builder
        self._home = None if is_extension else "nowhere"
        self._dtypes: dict[str, type] = {}
        self._declared: dict[str, object] = {}
        self._steps: list[Callable[[], object]] = []
        self._systems: list[System] = []

    def _later(self, method: str, *arguments: object) -> Self:
        self._steps.append(lambda: getattr(self._builder, method)(*arguments))
        return self

    def _finish(self, models: list[type]) -> None:
        self._builder.end_state(zlib.crc32(repr(self._declared).encode()))
        for step in self._steps:
            step()
        self._builder.watch(Watch(models, self._systems))

    # Files

    def read(self, path: Input) -> str:
        """The text of the file that a `Path` parameter gives. A checkpoint keeps a copy."""
        return str(self._builder.read("", as_json(path)))

    def read_layer(self, path: Input) -> Decimals:
        """The same file as a map of numbers, by `[y, x]`."""
        layer: Decimals = self._builder.read_layer("", as_json(path))
        return layer

    # Where agents are

    def _settle(self, home: str) -> None:
        if self._home != "nowhere":
            raise RunError(f"it is given a {home}, but has its place already")
        self._home = home

    def grid(
        self,
        width: int | None = None,
        height: int | None = None,
        *,
        wraps: bool = False,
        clash: Clash = "withdraw",
        friction: float = 0.0,
        walls: ArrayLike | None = None,
    ) -> Self:
        """Puts agents on cells. With no size and no `walls`, which go by `[y, x]`, it has no edge.

        `clash` says what `"resolve_clashes"` does with rivals for a cell. With `"random"`, `friction` is the
        probability that none of them moves. With `"priority"`, agents have that column.
        """
        _one_of(clash, get_args(Clash), "clash policy")
        cells = None if walls is None else np.asarray(walls, bool).view(np.uint8)
        size = None if width is None else (width, width if height is None else height)
        if cells is not None and size not in (None, cells.shape[::-1]):
            raise RunError(f"`walls` has the shape {cells.shape}, but the grid's width and height are {size}")
        if not 0 <= friction <= (clash == "random"):
            raise RunError("`friction` is a probability, and goes with `clash='random'`")
        if size is None and cells is None and (wraps or height is not None):
            raise RunError("a grid that wraps or has a height needs a width")
        self._settle("grid")
        self._builder.grid(size if cells is None else cells.shape[::-1], wraps, clash, friction, cells)
        return self

    def space(self, width: float, height: float, *, wraps: bool = False) -> Self:
        """Puts agents at points of a rectangle, each with a heading."""
        self._settle("space")
        self._builder.space(width, height, wraps)
        return self

    def network(
        self,
        nodes: int | Input,
        *,
        links: Iterable[tuple[int, int] | tuple[int, int, float]] | None = None,
        degree: float | None = None,
        rewiring: float | None = None,
        preferential: int | None = None,
        directed: bool = False,
    ) -> Self:
        """Starts an agent for each node of an edge list's file, or for so many nodes.

        Those have the `links` given, or are a random graph of mean `degree`, which with `rewiring` is a small
        world, or each link to `preferential` earlier ones in proportion to the links that those have.
        """
        ways = [own for own in (links, degree, preferential) if own is not None]
        if len(ways) + (not isinstance(nodes, int)) > 1 or (rewiring is not None and degree is None):
            raise RunError("a network comes from one of a file, `links`, `degree` and `preferential`")
        graph: dict[str, object] = {"nodes": nodes}
        if not isinstance(nodes, int):
            graph = {"name": "", "path": as_json(nodes)}
        elif degree is not None and rewiring is not None:
            if degree != int(degree):
                raise RunError("a small world's `degree` is a whole number")
            graph |= {"degree": int(degree), "rewiring": rewiring}
        elif degree is not None:
            graph["degree"] = degree
        elif preferential is not None:
            graph["each"] = preferential
        else:
            graph["links"] = listed = [(*link, 1.0)[:3] for link in (() if links is None else links)]
            if odd := [link for link in listed if not _is_link(*link)]:
                raise RunError(f"a link is two nodes by their numbers from 0, and perhaps a weight, but got {odd[0]}")
        self._settle("network")
        self._builder.network(SimpleNamespace(**graph), directed)
        return self

    # State

    def _declare(self, name: str, form: object) -> None:
        if name in self._declared or name in TAKEN or name in self._builder.fields() or name.startswith("_"):
            raise RunError(f"the name `{name}` is taken")
        self._declared[name] = form

    def column(self, **defaults: bool | int | float) -> Self:
        """Gives every agent these columns. Each has the type of its default, so write `0.0` for decimals."""
        for name, default in defaults.items():
            kind = np.asarray(default).dtype.kind if np.ndim(default) == 0 else ""
            dtype = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}.get(kind)
            if dtype is None:
                raise RunError(f"the column `{name}` must be a bool, an int or a float\nnumber any categories")
            value = dtype(unchanged(default, np.dtype(dtype))).item()
            self._declare(name, value)
            self._dtypes[name] = dtype
            self._builder.add_column(name, value)
        return self

    def state(self, **first: object) -> Self:
        """Adds state that belongs to no agent, with its first values.

        Each is an array of numbers, which keeps its shape and type, or is made of numbers, text, `None`,
        lists, tuples and dicts. A NumPy number comes back as Python's own, and a NumPy flag as it is.
        """
        for name, value in first.items():
            array = value if isinstance(value, np.ndarray) else None
            if array is not None and (array.dtype.kind not in "biuf" or array.size == 0):
                raise RunError(f"the array `{name}` must have one number or more\nuse a list")
            self._declare(name, None if array is None else (array.shape, array.dtype.name))
            self._builder.add_state(name, value, array is not None)
        return self

    # Rules

    def _add(self, role: str, place: str, system: Rule, writes: Names = (), seats: int = 0) -> Self:
        if isinstance(system, str):
            _one_of(system, get_args(OwnSystem), "system of Spinney's own named")
            needed = "space" if system == "move_points" else "grid"
            if self._home not in (None, "nowhere", needed):
                raise RunError(f"`{system}` needs a {needed}\na grid has 'move_agents', and a space 'move_points'")
            return self._later("add_own_system", role, place, system)
        takes, names = parameters_of(system), [writes] if isinstance(writes, str) else list(writes)

        self._systems.append(system)

        def add() -> None:
            known = [*self._declared, *self._builder.fields()]
            for name in names:
                _one_of(name, [*known, *CHANGES], "column or state")
            if role == "setup":
                names.extend([*known, *["agents"] * bool(self._home), *["links"] * (self._home == "network")])
            call, state = self._builder.handles()
            places = {"grid": Grid(call), "space": Space(call), "network": Network(call)}
            given = {"agents": Agents(call, self._dtypes), "state": state, "chance": Chance(call), **places}
            for name in places.keys() & takes:
                if self._home not in (None, name):
                    raise RunError(f"system `{name_of(system)}` takes `{name}`\ngive it one with `plan.{name}`")
            own = ["course" if (name, self._home) == ("proposal", "space") else name for name in names]
            arguments = tuple(map(given.get, takes))
            function = guarding_writes(system) if names else system
            declared = Declared(name_of(system), function, takes, arguments, own, self._home, role == "setup")
            self._builder.add_system(role, place, seats, declared)

        self._steps.append(add)
        return self

    def setup(self, system: System) -> Self:
        """Adds a system that runs once, before round 1, and may write anything. Spawn the first agents here."""
        return self._add("setup", "", system)

    def add(self, stage: Stage, system: Rule, *, writes: Names = ()) -> Self:
        """Adds a system at the end of a stage. Spinney's own go by their names."""
        _one_of(stage, get_args(Stage), "stage")
        return self._add("add", stage, system, writes)

    def add_before(self, name: str, system: Rule, *, writes: Names = ()) -> Self:
        """Adds a system just before the one called `name`."""
        return self._add("add_before", name, system, writes)

    def add_after(self, name: str, system: Rule, *, writes: Names = ()) -> Self:
        """Adds a system just after the one called `name`."""
        return self._add("add_after", name, system, writes)

    def replace(self, name: str, system: Rule, *, writes: Names = ()) -> Self:
        """Puts a system in the place of the one called `name`."""
        return self._add("replace", name, system, writes)

    def remove(self, name: str) -> Self:
        """Removes the system called `name`."""
        return self._later("say", "remove", name)

    def finish_when(self, condition: System) -> Self:
        """Sets or replaces the finishing condition, which runs last in each round and returns a bool."""
        return self._add("finish_when", "", condition)

    def repeats(self, name: str) -> Self:
        """Says that a stream of chance is started twice in a round on purpose."""
        return self._later("say", "repeats", name)

    # What a run reports

    def result(self, name: str, system: System) -> Self:
        """Adds a result field, which is what `system` returns."""
        return self._add("result", name, system)

    def metric(self, name: str, system: System) -> Self:
        """Adds a metric, which is read at the end of each round that is recorded."""
        return self._add("metric", name, system)

    def measure(self, name: str, system: System) -> Self:
        """Adds both a result field and a metric."""
        return self.result(name, system).metric(name, system)

    # Games

    def winner(self, seats: int, system: System) -> Self:
        """Adds the result `winner`: a seat from 1, or `None`. Samples and exact mode give each seat's odds."""
        return self._add("winner", "", system, seats=seats)

    def takes_turns(self) -> Self:
        """Says that a round is one player's turn."""
        return self._later("say", "takes_turns", "")

    def policy(self, name: str, choose: Callable[[Any, list[Any]], object]) -> Self:
        """Registers a policy: a function of a position and the options, which returns one of those."""
        return self._later("policy", name, choose)

    def maximise(self, name: str) -> Self:
        """Has best play seek the highest mean of a result field, or of `rounds`, and not a win."""
        return self._later("say", "maximise", name)

    def minimise(self, name: str) -> Self:
        """The opposite of `maximise`."""
        return self._later("say", "minimise", name)

    # Pictures

    def paint_agents(self, name: str, symbol: str, **column: bool | int) -> Self:
        """Draws the agents with one value of one column, as in `is_wolf=True`, in a colour of their own."""
        if len(column) != 1:
            raise RunError("`paint_agents` takes one column with its value, as in `is_wolf=True`")
        return self._later("paint_agents", name, symbol, *column.popitem())

    def paint(self, name: str, symbol: str) -> Self:
        """Draws the cells at which the array `name` of the state is not 0."""
        return self._later("draw", name, symbol, None)

    def shade(self, name: str, low: float, high: float) -> Self:
        """Draws a column, or an array of the state, on a ramp of colours."""
        return self._later("draw", name, ".", (low, high))

    def colour(self, name: str, colour: str) -> Self:
        """Gives what the legend calls `name` a colour such as `"#0072b2"`."""
        return self._later("colour", name, colour)
