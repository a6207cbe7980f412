"""Boltzmann's wealth model on a grid. It has the rule of the Rust example, and so its results for any seed.

python python/examples/boltzmann.py run boltzmann --report wealth.html
"""

import numpy as np
import spinney
from spinney import Agents, Me, Plan, param


class Boltzmann(spinney.Model, rounds=100):
    """One at a time, each agent takes a step, and gives a coin to another on its cell."""

    agents: int = param(20_000, "How many there are. Each starts with one coin.", minimum=1)
    side: int = param(100, "The board's width and height. It wraps.", minimum=1)

    def step_and_give(self, me: Me) -> None:
        me.move_at_random(1)
        if me.coins > 0 and (other := me.pick_near("here")):
            me.coins -= 1
            other.coins += 1

    def gini(self, agents: Agents) -> float:
        shares = np.sort(agents.coins).cumsum() / agents.coins.sum()
        return float(1 + (1 - 2 * shares.sum()) / self.agents)

    def build(self, plan: Plan) -> None:
        plan.grid(self.side, wraps=True, clash="share").column(coins=1).spawn(self.agents)
        plan.add("move", self.step_and_give).measure("gini", self.gini)


if __name__ == "__main__":
    spinney.main(Boltzmann)
