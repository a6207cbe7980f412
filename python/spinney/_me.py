"""What a rule for one agent is handed. The engine has the objects, and these classes describe them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

Item = TypeVar("Item")
Cell: TypeAlias = tuple[int, int]

# A number of steps on a grid or a radius in a space, a list of offsets, or one of three words.
Reach: TypeAlias = float | Sequence[Cell] | Literal["here", "linked", "anywhere"]


class Agent(Protocol):
    """One agent, for one call of a rule. Its columns, its `kind` and the fields under it are attributes.

    To remember it for longer, keep its `id` in a column, and get it back with `Me.find`.
    """

    @property
    def id(self) -> int: ...

    @property
    def x(self) -> Any: ...

    @property
    def y(self) -> Any: ...

    @property
    def place(self) -> tuple[Any, Any]:
        """Its x and y."""

    @property
    def heading(self) -> tuple[float, float]:
        """How it faces in a space."""

    @property
    def offset(self) -> tuple[float, float]:
        """The short way to it, if it was found by a radius."""

    @property
    def link_weight(self) -> float:
        """That of the link by which it was found."""

    def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None: ...


Place: TypeAlias = tuple[float, float] | Agent | int


class Me(Agent, Protocol):
    """The agent whose turn it is. It has the draws of `Draws`, and gets those that it would in Rust.

    A search never finds the agent itself. Its `tests` are values that columns must have, as in `kind="cops"`.
    With `sight=True` it finds only the first agent along each line, up to so many steps away.
    """

    def below(self, count: int) -> int: ...
    def range(self, start: int, stop: int) -> int: ...
    def dice(self, count: int, sides: int) -> int: ...
    def flip(self, probability: float) -> bool: ...
    def binomial(self, trials: int, probability: float) -> int: ...
    def multinomial(self, trials: int, weights: Sequence[float]) -> list[int]: ...
    def weighted(self, weights: Sequence[float]) -> int: ...
    def uniform(self) -> float: ...
    def between(self, low: float, high: float) -> float: ...
    def normal(self, mean: float, deviation: float) -> float: ...
    def lognormal(self, mean: float, deviation: float) -> float: ...
    def exponential(self, mean: float) -> float: ...
    def gamma(self, shape: float, scale: float) -> float: ...
    def beta(self, alpha: float, beta: float) -> float: ...
    def poisson(self, mean: float) -> int: ...
    def choose(self, seat: int, position: object, options: Sequence[Item]) -> Item: ...

    def pick(self, items: Sequence[Item]) -> Item | None:
        """One of `items`, each as likely, or `None` if there are none."""

    def shuffle(self, items: list[Any]) -> None:
        """Puts a list in a random order."""

    def near(self, reach: Reach, /, **tests: object) -> list[Agent]:
        """The others within reach, in id order, and on a grid in the reading order of their cells first."""

    def count_near(self, reach: Reach, /, **tests: object) -> int:
        """How many those are."""

    def pick_near(self, reach: Reach, /, **tests: object) -> Agent | None:
        """One of them, each as likely."""

    def sum_near(self, column: str, reach: Reach, /, **tests: object) -> Any:
        """The sum of a column over those of them that have it."""

    def nearest(self, radius: float, /, **tests: object) -> Agent | None:
        """The nearest of them, in a space."""

    def find(self, id: int | str) -> Agent | None:
        """The agent with this id, or the node with this name, unless it has died."""

    @property
    def node(self) -> int:
        """The id of the node that it is on. For a node, that is its own."""

    @property
    def node_name(self) -> str | None:
        """That node's name in its graph or its file."""

    def cells(self, reach: Reach) -> list[Cell]:
        """The cells around it that are no walls."""

    def is_free(self, cell: Cell) -> bool:
        """Whether a cell is ground with nobody on it."""

    def random_cell(self, reach: Reach) -> Cell | None:
        """One of the cells within reach that are no walls, each as likely."""

    def free_cell(self, reach: Reach) -> Cell | None:
        """The same, among those with nobody on them."""

    def best_cell(self, reach: Reach, score: str | Callable[[Cell], float]) -> Cell:
        """The cell that it could move to with the highest score, which may be a field's name.

        That is its own cell unless another is better. A tie among the others is settled at random.
        """

    def slope(self, field: str) -> tuple[float, float]:
        """How a field rises with x and with y, in a space."""

    def step_towards(self, goal: Place, reach: Reach = 1) -> Any:
        """The next cell or node on a shortest way. `None` at the goal, with no way, and while it is blocked."""

    def move_to(self, place: Place) -> None:
        """Moves now, to a cell, a point or a node. A taken cell is an error, unless cells are shared."""

    def move_at_random(self, reach: Reach) -> bool:
        """Moves to a `random_cell`, or with "linked" along a random link, and says whether there was one."""

    def move_to_free(self, reach: Reach) -> bool:
        """Moves to a `free_cell`, and says whether there was one."""

    def turn(self, heading: tuple[float, float]) -> None:
        """Takes a heading now."""

    def propose(self, place: Place, heading: tuple[float, float] | None = None) -> None:
        """Asks for a move that all make together in the stage `"move"`."""

    def withdraw(self) -> None:
        """Takes its proposal back."""

    def link(self, other: Agent, weight: float = 1.0) -> bool:
        """Links it to another node, or changes the weight. Says whether the link is new."""

    def unlink(self, other: Agent) -> bool:
        """Takes its link to another node away, and says whether there was one."""

    def spawn_child(self, place: Place | None = None, /, **columns: object) -> None:
        """Gives birth to a copy of itself, but for `columns`. The child appears when the system ends."""

    def remove(self, other: Agent) -> None:
        """Removes another agent now."""

    def die(self) -> None:
        """Removes it: now if agents take turns, and otherwise when all have acted. The rule still runs on."""
