"""Hands a system to the engine, with its arguments and what it may change."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias, get_args

from ._agents import Agents, Tally
from ._chance import Chance
from ._declared import PLACE, Columns
from ._errors import RunError, one_of
from ._places import Grid, Network, Space
from ._read_only import guarding_writes
from ._systems import Declared, name_of, parameters_of

System: TypeAlias = Callable[..., object]
Names: TypeAlias = str | Iterable[str]
Order: TypeAlias = Literal["in_turn", "by_id", "at_once"]

# What `writes` can have besides the model's own names.
CHANGES = ("proposal", "agents", "links")
TAKEN = ("id", *PLACE, "course", *CHANGES, *dir(Agents))

# The roles of systems that only look.
READERS = ("finish_when", "result", "metric", "winner")


class Wiring:
    """What a plan has that systems can take. All of it is known before the first is added."""

    def __init__(self, builder: Any, columns: Columns) -> None:
        self._builder, self._columns = builder, columns
        self.home: str | None = None
        self.state: list[str] = []
        self.tallies: list[str] = []

    @property
    def exported(self) -> dict[str, bool]:
        """The numbers that Rust keeps, and whether each is of the state."""
        return dict(self._builder.fields())

    def _of_agents(self) -> list[str]:
        return [*self._columns.names(), *(name for name, is_shared in self.exported.items() if not is_shared)]

    def _of_the_state(self) -> list[str]:
        return [*self.state, *(name for name, is_shared in self.exported.items() if is_shared)]

    def _writes_of_one_agent(self, order: Order) -> list[str]:
        one_of(order, get_args(Order), "order")
        for name in self._of_agents():
            if not self._builder.add_attribute(name):
                raise RunError(f"the column or attribute `{name}` would hide `me.{name}`\ngive it another name")
        for name in self.state:
            self._builder.add_attribute(name)
        return self._of_agents() + ([] if order == "at_once" else self._of_the_state())

    def _writes_of_columns(self, writes: Names, role: str) -> list[str]:
        names = [writes] if isinstance(writes, str) else list(writes)
        known = [name for name in self._of_agents() + self._of_the_state() if name != "kind" or not self._columns.kinds]
        for name in names:
            if name in PLACE:
                raise RunError(f"no system writes `{name}`\nagents move by `agents.propose`, with `writes='proposal'`")
            if name == "kind" and self._columns.kinds:
                raise RunError("only a rule for one agent can change a kind\nset `me.kind`")
            one_of(name, [*known, *CHANGES], "column or state")
        if role == "setup":
            names += [*known, *["agents"] * bool(self.home), *["links"] * (self.home == "network")]
        return ["course" if (name, self.home) == ("proposal", "space") else name for name in names]

    def _check(self, system: System, role: str, takes: list[str], kinds: set[str], order: Order | None) -> None:
        problem = ""
        whole = [name for name in takes if name not in ("me", "state", "round", *self.tallies)]
        if "me" in takes and role in READERS:
            problem = "takes `me`, but reports on all agents\ntake `agents`, and have a rule keep it in a column"
        elif "me" in takes and whole:
            problem = f"takes both `me` and `{whole[0]}`\n`me` has the draws and the neighbours of one agent"
        elif "me" not in takes and order:
            problem = "has an `order`, but does not take `me`"
        elif len(kinds) > 1 or sum(name == "agents" or name in kinds for name in takes) > 1:
            problem = "takes two groups of agents\ntake `agents`, and tell them apart by `agents.kind`"
        elif kinds and not {"me", "agents", *kinds} & set(takes):
            problem = "is for a `kind`, but takes no agents"
        for name in {"grid", "space", "network"} & set(takes):
            if self.home not in (None, name):
                problem = f"takes `{name}`\ngive it one with `plan.{name}`"
            elif kinds:
                problem = f"takes `{name}`, whose rows are those of all agents\ntake `agents` and no kind, or `me`"
        if problem:
            raise RunError(f"system `{name_of(system)}` {problem}")

    def add(
        self,
        role: str,
        place: str,
        system: System,
        *,
        writes: Names = (),
        kind: str | None = None,
        order: Order | None = None,
        seats: int = 0,
    ) -> None:
        """`role` is the name of a method of the plan, and `place` its stage, system or field."""
        all_kinds = list(self._columns.kinds)
        takes = parameters_of(system, [*all_kinds, *self.tallies])
        if kind is not None:
            one_of(kind, all_kinds, "kind")
        kinds = {name for name in all_kinds if name in takes or name == kind}
        self._check(system, role, takes, kinds, order)
        takes = ["agents" if name in kinds else name for name in takes]
        names = self._writes_of_columns(writes, role)
        if "me" in takes:
            order = order or "in_turn"
            names = self._writes_of_one_agent(order)

        call, state = self._builder.handles()
        agents = Agents(call, self._columns, names)
        given = {"agents": agents, "state": state, "chance": Chance(call)}
        given |= {"grid": Grid(call), "space": Space(call), "network": Network(call)}
        given |= {name: Tally(call, number) for number, name in enumerate(self.tallies)}
        function = agents._writing_back(system) if "agents" in takes else system
        has_arrays = "state" in takes if order else bool(names) or function is not system
        declared = Declared(
            name=name_of(system),
            function=guarding_writes(function) if has_arrays else function,
            takes=takes,
            arguments=tuple(map(given.get, takes)),
            writes=[part for name in names for part in self._columns.parts(name)],
            home=self.home,
            is_setup=role == "setup",
            kind=all_kinds.index(kinds.pop()) + 1 if kinds else None,
            order=order,
            tallies=[number for number, name in enumerate(self.tallies) if name in takes],
        )
        self._builder.add_system(role, place, seats, declared)
