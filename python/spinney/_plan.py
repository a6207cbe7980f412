"""The list of rules that a model writes and an extension edits."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _held
from ._arrays import Decimals
from ._categories import numbers_of
from ._declared import PLACE, Columns, Default
from ._errors import RunError, one_of
from ._outside import Watch
from ._paths import Input, as_json
from ._populations import attribute_giver, default_for, spawner, unusable
from ._systems import PARAMETERS
from ._wiring import TAKEN, Names, Order, System, Wiring

Stage: TypeAlias = Literal["propose", "resolve", "move", "rotate", "observe"]
Clash: TypeAlias = Literal["withdraw", "random", "priority", "share"]
OwnSystem: TypeAlias = Literal["resolve_clashes", "move_agents", "move_points"]
Neighbourhood: TypeAlias = Literal["moore", "von_neumann", "hex"]
Rule: TypeAlias = System | OwnSystem


def _is_link(one: object, other: object, weight: object = None) -> bool:
    return all(isinstance(end, Integral) and int(end) >= 0 for end in (one, other)) and isinstance(weight, Real)


class Plan:
    """A simulation being laid out: its space, its state, its systems in order, and what it reports.

    A system is a function or a method, whose parameters say by their names what it gets. It must keep nothing
    anywhere else. One that takes `me` is a rule for one agent, and may take `state`, `round` and tallies too. It
    is called for each agent, or each of one `kind`, in an `order`: `"in_turn"`, `"by_id"` or `"at_once"`.

    Any other is called once, and takes some of `agents`, `state`, `chance`, `round`, `grid`, `space`, `network`
    and the tallies. A kind's name serves in place of `agents`, for just those. `writes` names the columns and the
    state that it changes, and may have `"proposal"`, `"agents"` for births and deaths, and `"links"`.
    """

    def __init__(self, builder: Any, is_extension: bool) -> None:
        self._builder = builder
        self._home = None if is_extension else "nowhere"
        self._has_places = self._has_names = False
        self._declared: dict[str, object] = {}
        self._columns = Columns(builder, self._declare)
        self._wiring = Wiring(builder, self._columns)
        # Those that can still declare columns, and those that come once all the state is known.
        self._first_steps: list[Callable[[], object]] = []
        self._steps: list[Callable[[], object]] = []
        self._systems: list[System] = []

    def _later(self, method: str, *arguments: object) -> Self:
        self._steps.append(lambda: getattr(self._builder, method)(*arguments))
        return self

    def _finish(self, models: list[type]) -> None:
        for step in self._first_steps:
            step()
        self._builder.end_state(zlib.crc32(repr(self._declared).encode()), self._home is None)
        self._wiring.home = self._home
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

    def _read_held(self, path: Input, form: str, twin: str) -> str | None:
        """If a parameter was given something of this form from memory, the text of its twin."""
        start, _, end = form.partition("{}")
        name: str = json.loads(as_json(path))["path"]
        return self.read(twin.format(name[len(start) : -len(end)])) if name.startswith(start) else None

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
        neighbours: Neighbourhood = "moore",
    ) -> Self:
        """Puts agents on cells. With no size and no `walls`, which go by `[y, x]`, it has no edge.

        `clash` says what `"resolve_clashes"` does with rivals for a cell. With `"random"`, `friction` is the
        probability that none of them moves. With `"priority"`, agents have that column. `neighbours` says
        where a step can go: to eight cells, to four, or to six on a board of hexagons.
        """
        one_of(clash, get_args(Clash), "clash policy")
        one_of(neighbours, get_args(Neighbourhood), "neighbourhood")
        cells = None if walls is None else np.asarray(walls, bool).view(np.uint8)
        size = None if width is None else (width, width if height is None else height)
        if cells is not None and size not in (None, cells.shape[::-1]):
            raise RunError(f"`walls` has the shape {cells.shape}, but the grid's width and height are {size}")
        if not 0 <= friction <= (clash == "random"):
            raise RunError("`friction` is a probability, and goes with `clash='random'`")
        if size is None and cells is None and (wraps or height is not None):
            raise RunError("a grid that wraps or has a height needs a width")
        self._settle("grid")
        self._builder.grid(size if cells is None else cells.shape[::-1], wraps, clash, friction, cells, neighbours)
        return self

    def space(self, width: float, height: float, *, wraps: bool = False) -> Self:
        """Puts agents at points of a rectangle, each with a heading."""
        self._settle("space")
        self._builder.space(width, height, wraps)
        return self

    def network(
        self,
        nodes: Any,
        *,
        links: Iterable[tuple[int, int] | tuple[int, int, float]] | None = None,
        degree: float | None = None,
        rewiring: float | None = None,
        preferential: int | None = None,
        directed: bool = False,
        places: bool = False,
    ) -> Self:
        """Starts an agent for each node of a networkx graph, a DataFrame of links or an edge list, or for so many nodes.

        Those have the `links` given, or are a random graph of mean `degree`, which with `rewiring` is a small
        world, or each link to `preferential` earlier ones in proportion to the links that those have.

        With `places`, other agents can stand on the nodes. The attributes of a graph's nodes become columns.
        """
        ways = [own for own in (links, degree, preferential) if own is not None]
        if len(ways) + (not isinstance(nodes, Integral)) > 1 or (rewiring is not None and degree is None):
            raise RunError("a network comes from one of a graph, a file, `links`, `degree` and `preferential`")
        graph: dict[str, object] = {"nodes": nodes}
        if not isinstance(nodes, Integral):
            self._has_names, held = True, self._held_graph(nodes, directed)
            graph = {"json": held} if held else {"name": "", "path": as_json(nodes)}
            if held:
                self._first_steps.append(lambda: self._give_attributes(json.loads(json.loads(held)["attributes"])))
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
        self._has_places = places
        self._builder.network(SimpleNamespace(**graph), directed, places)
        return self

    def _held_graph(self, given: Any, is_directed: bool) -> str | None:
        if _held.is_graph(given):
            return _held.graph_as_json(given)
        if _held.is_frame(given):
            return _held.links_as_json(given, is_directed)
        return self._read_held(given, _held.GRAPH, _held.GRAPH)

    def _give_attributes(self, attributes: dict[str, list[Any]]) -> None:
        """One that is not declared is left out if some nodes lack it, or no column could have its name or values."""
        for name, cells in attributes.items():
            is_free = not self._is_taken(name) and name not in ("name", "degree") and name.isidentifier()
            default = default_for(cells) if is_free and None not in cells else None
            if default is not None:
                self._columns.add(name, default)
        if given := {name: cells for name, cells in attributes.items() if name in self._columns.names()}:
            rule = attribute_giver(given)
            self._steps.insert(0, lambda: self._wiring.add("setup", "", rule, order="by_id"))

    # State

    def _is_taken(self, name: str) -> bool:
        return name in self._declared or name in TAKEN or name in self._wiring.exported or name.startswith("_")

    def _declare(self, name: str, form: object) -> None:
        if self._is_taken(name):
            raise RunError(f"the name `{name}` is taken")
        self._declared[name] = form

    def column(self, **defaults: Default) -> Self:
        """Gives every agent these columns. Each has the type of its default, so write `0.0` for decimals.

        A tuple of numbers is a short vector. A list of names is a column of those categories, with the default first.
        """
        for name, default in defaults.items():
            self._columns.add(name, default)
        return self

    def kind(self, name: str, /, **defaults: Default) -> Self:
        """Declares a kind of agent, with the columns that only its agents have."""
        if name in PARAMETERS or not name:
            raise RunError(f"the name `{name}` is taken")
        self._columns.add_kind(name, defaults)
        return self

    def spawn(self, agents: Any, /, **columns: object) -> Self:
        """Starts so many agents at random places, with their `kind` and any `columns` that are not the defaults.

        `agents` can be a table: a DataFrame, a dict of columns, or a `Path` parameter that was given a DataFrame.
        Each row is then an agent, which starts at its `x` and `y` or its `node` if it has those. A node goes
        by its name, if nodes have names. Columns that the plan does not declare are added.

        A column of text becomes up to 1,000 categories. The attributes of the nodes of a graph that `network` is
        given become columns in the same way. One that only some nodes have is left out, unless the plan declares that
        column with a default. So is one that no column could hold, one named `id`, `x`, `y`, `name` or `degree`, and
        one with a name that Python cannot spell.
        """
        if self._home is None:
            raise RunError("Python cannot spawn the agents of a Rust model")
        if isinstance(agents, Integral):
            if int(agents) < 0:
                raise RunError(f"there cannot be {agents} agents")
            return self._later("spawn", agents, columns)
        if _held.is_frame(agents) or (isinstance(agents, dict) and "path" not in agents):
            table = _held.lists_of(agents)
        elif not isinstance(agents, Real) and (held := self._read_held(agents, _held.TABLE, _held.COLUMNS)):
            table = json.loads(held)
        else:
            raise RunError(f"`spawn` takes a count or a table, but got {agents!r}\ngive a DataFrame in place of a file")
        rows, name = len(next(iter(table.values()), ())), f"spawn.{len(self._steps)}"
        table |= _held.lists_of({column: [value] * rows for column, value in columns.items()})
        self._first_steps.append(lambda: self._add_columns_of(table))

        def add() -> None:
            if self._has_names and (nodes := table.pop("node_name", None) or table.pop("node", None)):
                table["node_name"] = [str(node) for node in nodes]
            has_room = self._home in ("grid", "space") or self._has_places
            self._wiring.add("setup", "", spawner(name, table, self._columns, has_room))

        self._steps.append(add)
        return self

    def _add_columns_of(self, table: dict[str, list[Any]]) -> None:
        for name, cells in table.items():
            if name not in (*PLACE, "node", "node_name", *self._columns.names(), *self._columns.dtypes):
                if self._is_taken(name):
                    raise RunError(f"the table has a column `{name}`, and that name is taken\nrename it or drop it")
                if (default := default_for(cells)) is None:
                    raise unusable(name)
                self._columns.add(name, default)

    def state(self, **first: object) -> Self:
        """Adds state that belongs to no agent, with its first values.

        Each is an array of numbers, which keeps its shape and type, or is made of numbers, text, `None`,
        lists, tuples and dicts. A NumPy number comes back as Python's own, and a NumPy flag as it is.
        An array with the shape of the board, by `[y, x]`, is a field, which agents have as an attribute.
        """
        for name, value in first.items():
            array = value if isinstance(value, np.ndarray) else None
            if array is not None and (array.dtype.kind not in "biuf" or array.size == 0):
                raise RunError(f"the array `{name}` must have one number or more\nuse a list")
            self._declare(name, None if array is None else (array.shape, array.dtype.name))
            self._builder.add_state(name, value, array is not None)
            self._wiring.state.append(name)
        return self

    # Rules

    def _add(self, role: str, place: str, system: Rule, **options: Any) -> Self:
        if isinstance(system, str):
            one_of(system, get_args(OwnSystem), "system of Spinney's own named")
            needed = "space" if system == "move_points" else "grid"
            if self._home not in (None, "nowhere", needed):
                raise RunError(f"`{system}` needs a {needed}\na grid has 'move_agents', and a space 'move_points'")
            return self._later("add_own_system", role, place, system)
        self._systems.append(system)
        self._steps.append(lambda: self._wiring.add(role, place, system, **options))
        return self

    def setup(self, system: System, *, kind: str | None = None, order: Order | None = None) -> Self:
        """Adds a system that runs once, before round 1 and after the calls above it. It may write anything."""
        return self._add("setup", "", system, kind=kind, order=order)

    def add(
        self, stage: Stage, system: Rule, *, writes: Names = (), kind: str | None = None, order: Order | None = None
    ) -> Self:
        """Adds a system at the end of a stage. Spinney's own go by their names.

        The arrays that a system gets are copies, which are written back when the call ends, so keeping one does no
        harm. Births and deaths wait for the end of the call too. Writing a fraction into whole numbers is an error,
        and so is using a column of 0s and 1s as rows. A plain view of whole numbers or flags, such as
        `np.asarray(agents.coins)`, is read-only, so write to the array itself, or change a copy and assign that.
        NumPy's `np.add.at` and its like ignore that flag, so Spinney wraps them to heed it within a system. An
        exception becomes the cause of a `RunError` that names the system and the round.

        Setting a global is refused, and so is a draw from the global generator of `random` or NumPy, which SciPy's
        `rvs` makes unless it is given `random_state=chance.shared(name).below(2**32)`. If a system changes any other
        object that it can reach, such as a list, then samples, sweeps and exact mode fail, and `resume` runs the
        earlier rounds again. Keep a table that `build` works out in a variable of `build`, and use `functools.cache`
        for a cache.
        """
        one_of(stage, get_args(Stage), "stage")
        return self._add("add", stage, system, writes=writes, kind=kind, order=order)

    def add_before(self, name: str, system: Rule, **options: Any) -> Self:
        """Adds a system just before the one called `name`, with the options of `add`."""
        return self._add("add_before", name, system, **options)

    def add_after(self, name: str, system: Rule, **options: Any) -> Self:
        """Adds a system just after the one called `name`, with the options of `add`."""
        return self._add("add_after", name, system, **options)

    def replace(self, name: str, system: Rule, **options: Any) -> Self:
        """Puts a system in the place of the one called `name`, with the options of `add`."""
        return self._add("replace", name, system, **options)

    def diffuse(self, stage: Stage, field: str, share: float, evaporation: float = 0.0) -> Self:
        """Adds a system in which each cell of a field of decimals gives a share to its neighbours, in equal parts.

        A cell keeps any part that would go past a wall. Then the fraction `evaporation` of every amount is lost.
        """
        one_of(stage, get_args(Stage), "stage")
        return self._later("diffuse", stage, field, share, evaporation)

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

    def chart(self, title: str, *metrics: str) -> Self:
        """Has these metrics share the axes of one chart."""
        if not all(isinstance(name, str) for name in metrics):
            raise TypeError("`chart` takes each name by itself, as in `plan.chart('people', 'S', 'I', 'R')`")
        return self._later("chart", title, metrics)

    def tally(self, name: str, bins: int) -> Self:
        """Adds a `Tally` with so many bins, which is reported as a list. A model can have four."""
        if name in PARAMETERS:
            raise RunError(f"the name `{name}` is taken")
        self._declare(name, bins)
        self._builder.add_tally(len(self._wiring.tallies), name, bins)
        self._wiring.tallies.append(name)
        return self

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

    def paint_agents(self, name: str, symbol: str, **column: bool | int | str) -> Self:
        """Draws the agents with one value of one column, as in `is_wolf=True`, in a colour of their own."""
        if len(column) != 1:
            raise RunError("`paint_agents` takes one column with its value, as in `is_wolf=True`")
        own, value = column.popitem()

        def paint() -> None:
            known = self._columns.categories.get(own)
            self._builder.paint_agents(name, symbol, own, numbers_of(value, own, known) if known else value)

        self._steps.append(paint)
        return self

    def paint(self, name: str, symbol: str) -> Self:
        """Draws the cells at which the array `name` of the state is not 0."""
        return self._later("draw", name, symbol, None)

    def shade(self, name: str, low: float, high: float) -> Self:
        """Draws a column, or an array of the state, on a ramp of colours."""
        return self._later("draw", name, ".", (low, high))

    def colour(self, name: str, colour: str) -> Self:
        """Gives what the legend calls `name` a colour such as `"#0072b2"`."""
        return self._later("colour", name, colour)
