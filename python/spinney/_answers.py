"""What comes of a run, a sweep or a profile. Each shows itself in a notebook."""

import html
import json
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array
from ._errors import InputError

# Columns of one length, as `pandas.DataFrame` and `polars.DataFrame` take them.
Table: TypeAlias = dict[str, Array]


def _framed(page: str) -> str:
    style = "width: 100%; height: 32rem; border: 1px solid #ccc; resize: vertical"
    return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class _Answer:
    def __init__(self, answer: Any) -> None:
        self._json: str = answer.json()
        self._text: str = answer.text()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        found: dict[str, Any] = json.loads(self._json)
        return found

    def __repr__(self) -> str:
        return self._text


class Profile(_Answer):
    """What each stage and system costs."""

    @property
    def systems(self) -> Table:
        """A row for each system: its `stage`, `name`, `seconds` and `share`."""
        stages = self.to_dict()["stages"]
        rows = [{"stage": stage["name"], **own} for stage in stages for own in stage["systems"]]
        kinds = {"stage": object, "name": object, "seconds": float, "share": float}
        return {name: np.array([row[name] for row in rows], kind) for name, kind in kinds.items()}


class Outcome(_Answer):
    """The answer to a scenario."""

    def __init__(self, answer: Any) -> None:
        super().__init__(answer)
        fields = self.to_dict()
        self._tables: dict[str, Table] = answer.take_tables()
        self._page: Callable[[], str] = answer.page
        self.result: dict[str, Any] = fields["result"]
        """The result after the last round."""
        self.rounds: int = fields["rounds"]
        """How many rounds were run."""
        self.finished: bool = fields["finished"]
        """Whether the model's own finishing condition held."""

    def _recorded(self, name: str) -> Table:
        if name not in self._tables:
            raise AttributeError(f"the {name} were not kept; run with `record=[{name!r}]`")
        return self._tables[name]

    @property
    def metrics(self) -> Table:
        """A row a round, or of a sample each metric's mean and spread."""
        return self._recorded("metrics")

    @property
    def agents(self) -> Table:
        """A row for each agent at the end."""
        return self._recorded("agents")

    @property
    def choices(self) -> Table:
        """What each option of each choice is worth under best play."""
        return self._recorded("choices")

    def _repr_html_(self) -> str:
        return _framed(self._page())

    def __getstate__(self) -> dict[str, object]:
        """The page is drawn only when it is wanted, by a native object that cannot be pickled."""
        return vars(self) | {"_page": partial(str, self._page())}


class Sweep:
    """The tables in a sweep's folder, each read when it is first asked for."""

    def __init__(self, folder: Path, answer: Any) -> None:
        self.folder, self._text = folder.absolute(), str(answer.text())
        self._text_columns: dict[str, list[bool]] = (json.loads(answer.json()) or {}).get("text_columns", {})

    def _table(self, name: str) -> Table:
        if not self._text_columns:
            raise InputError("a shard has no tables; when all are done, sweep with no `shard`")
        table: Table = _native.engine.read_table(self.folder / name, self._text_columns[name])
        return table

    def _long(self, name: str, kind: str) -> Table:
        if self._text_columns and name not in self._text_columns:
            raise InputError(f"the sweep has no `{name}`; begin one with `record=[{kind!r}]`")
        return self._table(name)

    @cached_property
    def results(self) -> Table:
        """A row a run."""
        return self._table("results.csv")

    @cached_property
    def summary(self) -> Table:
        """A row a point."""
        return self._table("summary.csv")

    @cached_property
    def metrics(self) -> Table:
        """A row for each round of each run."""
        return self._long("metrics_long.csv", "metrics")

    @cached_property
    def bands(self) -> Table:
        """Each metric's mean and spread, for each round of each point."""
        return self._long("metrics_bands.csv", "metrics")

    @cached_property
    def agents(self) -> Table:
        """A row for each agent of each run."""
        return self._long("agents_long.csv", "agents")

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _framed((self.folder / "report.html").read_text("utf-8"))
