"""Spinney runs simulations that advance in rounds.

`run`, `watch`, `sweep`, `profile`, `resume` and `conform` do what the command line does, and a `Simulation`
goes a round at a time. To add rules or write a model, subclass `Model`.
"""

from ._agents import Agents, State, Tally
from ._answers import Outcome, Profile, Sweep, Table
from ._chance import Chance, ColumnDraws, Draws
from ._drive import conform, main, profile, resume, run, sweep
from ._errors import Error, InputError, Note, RunError
from ._me import Agent, Me
from ._model import Model, param
from ._places import Grid, Neighbours, Network, Space
from ._plan import Plan
from ._simulation import Simulation
from ._watch import watch

__all__ = [
    "Agent",
    "Agents",
    "Chance",
    "ColumnDraws",
    "Draws",
    "Error",
    "Grid",
    "InputError",
    "Me",
    "Model",
    "Neighbours",
    "Network",
    "Note",
    "Outcome",
    "Plan",
    "Profile",
    "RunError",
    "Simulation",
    "Space",
    "State",
    "Sweep",
    "Table",
    "Tally",
    "conform",
    "main",
    "param",
    "profile",
    "resume",
    "run",
    "sweep",
    "watch",
]
