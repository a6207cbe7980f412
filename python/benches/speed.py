"""Times Python's models beside their peers, in turn: `python python/benches/speed.py BUILT MAP [NAME=COMMAND]...`.

BUILT is the folder of a release build with the example `tired_elves`, and MAP is a map of elves. Each
COMMAND goes to the shell, runs the rules of the case NAME in another framework, and prints `min=SECONDS`.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import spinney
from spinney import Chance, Plan, State

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from ants import Ants
from boltzmann import Boltzmann
from epstein import Epstein
from tired_elves import TiredElves
from traders import Traders
from wealth import Wealth
from wolf_sheep import WolfSheep

TURNS = 5


class Dirac(spinney.Model, name="race"):
    """Dirac Dice to 21. Each player is a square and a score, and the first is to move."""

    def turn(self, state: State, chance: Chance) -> None:
        seat, square, score, *other = state.game
        square = (square + chance.shared("die").dice(3, 3) - 1) % 10 + 1
        state.game = (3 - seat, *other, square, score + square)

    def build(self, plan: Plan) -> None:
        plan.state(game=(1, 4, 0, 8, 0)).add("move", self.turn, writes="game")
        plan.finish_when(lambda state: state.game[4] >= 21).winner(2, lambda state: 3 - state.game[0])


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def printed(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def main(built: str, elves: str, *peers: str) -> None:
    def own_time(command: str) -> Callable[[], float]:
        return lambda: float(re.findall(r"min=(\S+)", printed(command))[0])

    tired = f"{built}/examples/tired_elves profile elves --set map={elves} --set rounds=968 --threads 1 --json"
    cases: dict[str, Callable[[], object]] = {
        "ladders": lambda: spinney.run("ladders", samples=1_000_000),
        "tired_elves": lambda: spinney.run(TiredElves, map=elves, rounds=968),
        "wolf_sheep": lambda: spinney.run(WolfSheep),
        "wealth": lambda: spinney.run(Wealth, people=100_000),
        "epstein": lambda: spinney.run(Epstein),
        "boltzmann": lambda: spinney.run(Boltzmann),
        "traders": lambda: spinney.run(Traders),
        "ants": lambda: spinney.run(Ants),
        "dirac": lambda: spinney.run(Dirac, mode="exact"),
    }
    races: list[tuple[str, str, Callable[[], float]]] = [
        (
            "ladders",
            "the command line",
            lambda: seconds(lambda: printed(f"{built}/spinney run ladders --set samples=1000000")),
        ),
        ("tired_elves", "the Rust example", lambda: float(json.loads(printed(tired))["plain_seconds"]["min"])),
        *((name, command, own_time(command)) for name, command in (peer.split("=", 1) for peer in peers)),
    ]
    print("case         seconds   the peer's     ratio  peer")
    for name, peer, theirs in races:
        turns = [(seconds(cases[name]), theirs()) for _ in range(TURNS)]
        ours, best = map(min, zip(*turns, strict=True))
        print(f"{name:11} {ours:8.4f} {best:12.4f} {ours / best:9.3f}  {peer}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
