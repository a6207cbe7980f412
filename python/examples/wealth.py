"""Boltzmann's wealth model, after Drăgulescu and Yakovenko (2000).

python python/examples/wealth.py run wealth --set people=100000 --report wealth.html
"""

import numpy as np
import spinney
from spinney import Agents, Chance, Plan, param


class Wealth(spinney.Model, rounds=100):
    """In each round, all who have a coin at its start give one to anyone at all."""

    people: int = param(1000, "How many there are. Each starts with one coin.", minimum=1)

    def gather(self, agents: Agents) -> None:
        agents.spawn(self.people)

    def give(self, agents: Agents, chance: Chance) -> None:
        gives = agents.wealth > 0
        takers = chance.shared("takers").many(int(gives.sum())).below(self.people)
        agents.wealth += np.bincount(takers, minlength=self.people) - gives

    def gini(self, agents: Agents) -> float:
        shares = np.sort(agents.wealth).cumsum() / agents.wealth.sum()
        return float(1 + (1 - 2 * shares.sum()) / self.people)

    def build(self, plan: Plan) -> None:
        plan.column(wealth=1).setup(self.gather).add("move", self.give, writes="wealth")
        plan.measure("gini", self.gini).measure("richest", lambda agents: agents.wealth.max())


if __name__ == "__main__":
    spinney.main(Wealth)
