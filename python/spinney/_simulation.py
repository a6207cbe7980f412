"""One run, a round at a time."""

from __future__ import annotations

import base64
import copy
import html
import json
from typing import Any, Self

import numpy as np

from ._answers import Table
from ._arrays import Array
from ._errors import warn_of
from ._model import Models, engine_with
from ._requests import Scenario, selection_of, values_of
from ._waiting import Progress, interrupt_put_off


class Simulation:
    """One run of a scenario, set up and ready for round 1. All that it gives is a copy.

    The arguments are those of `run`. It goes on past the scenario's `rounds`, but not once it has finished.
    """

    def __init__(self, scenario: Scenario, /, *, models: Models = (), **overrides: Any) -> None:
        selection, models = selection_of(scenario, models, overrides)
        self._name: str = selection["scenario"]
        self._native = engine_with(models).simulation(json.dumps(selection))
        self._notes_shown = 0
        self._show_notes()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"setting `{name}` would not change the run; give it to `Simulation(...)` or to `set`")
        super().__setattr__(name, value)

    def _show_notes(self) -> None:
        notes = self._native.notes()[self._notes_shown :]
        self._notes_shown += len(notes)
        warn_of(notes, 2)

    def step(self, rounds: int = 1) -> Self:
        """Runs so many rounds, or fewer if it finishes. Ctrl-C stops it between two of them."""
        if rounds < 0:
            raise ValueError("a simulation cannot step back")
        last, progress = self.round + rounds, Progress()
        with interrupt_put_off() as is_interrupted:
            while self.round < last and not self.finished and not is_interrupted():
                self._native.step_towards(last)
                progress.show(self.round, last)
            progress.clear()
        self._show_notes()
        return self

    def set(self, **changes: Any) -> Self:
        """Gives changeable parameters new values, from the next round on. After an error the run is as it was."""
        self._native.set(json.dumps(values_of(changes)))
        self._show_notes()
        return self

    def fork(self) -> Self:
        """A copy that goes on by itself. Until one of the two is changed, both give the same bytes."""
        fork = copy.copy(self)
        fork._native = self._native.fork()
        return fork

    @property
    def metrics(self) -> Table:
        """`round` and the model's metrics, for each round so far.

        They are kept only once this has been read. Its first reading runs the earlier rounds again in a copy.
        """
        table: Table = self._native.metrics()
        return table

    @property
    def round(self) -> int:
        """How many rounds have been run."""
        return int(self._native.round())

    @property
    def finished(self) -> bool:
        """Whether the finishing condition has held."""
        return bool(self._native.is_finished())

    @property
    def result(self) -> dict[str, Any]:
        """The result as it stands."""
        result: dict[str, Any] = json.loads(self._native.result())
        self._show_notes()
        return result

    def agents(self) -> Table:
        """`id` and the model's columns, in id order."""
        table: Table = self._native.agents()
        return table

    def links(self) -> Table:
        """The network's links, as `from`, `to` and `weight`, with `from_name` and `to_name` if nodes have names."""
        table: Table | None = self._native.links()
        if table is None:
            raise ValueError(f"`{self._name}` has no network")
        return table

    def state(self) -> dict[str, Any]:
        """What Python has declared with `Plan.state`."""
        return dict(self._native.state())

    def layers(self) -> dict[str, Array]:
        """The cells of each layer of the picture, by `[y, x]` from `origin`, and the arrays of the state."""
        arrays = {name: own for name, own in self.state().items() if isinstance(own, np.ndarray)}
        return {**self._native.layers()[1], **arrays}

    @property
    def origin(self) -> tuple[int, int]:
        """The x and y of the top left cell of `layers`, which is (0, 0) unless the board grows."""
        x, y = self._native.layers()[0]
        return x, y

    def image(self) -> bytes | None:
        """Its picture as a PNG, if it has one."""
        image: bytes | None = self._native.image()
        return image

    def __repr__(self) -> str:
        return f"{self._name}: {'finished in' if self.finished else 'after'} round {self.round}"

    def _repr_html_(self) -> str:
        cells = ((html.escape(name), html.escape(str(value)[:200])) for name, value in self.result.items())
        rows = "".join(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in cells)
        image = self.image()
        source = f"data:image/png;base64,{base64.b64encode(image or b'').decode()}"
        picture = f'<img alt="The world" style="max-height: 24rem" src="{source}">' if image else ""
        return f"<div><p><b>{html.escape(repr(self))}</b></p>{picture}<table>{rows}</table></div>"
