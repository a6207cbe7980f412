"""Wolves, sheep and grass: the large case of JuliaDynamics/ABMFrameworksComparison.

python python/examples/wolf_sheep.py run wolf_sheep --report wolves.html

The rules are those of examples/wolf_sheep.rs, with other draws.
"""

import numpy as np
import spinney
from spinney import Agents, Chance, Grid, Plan, State, param

ACROSS, DOWN = np.array([0, 0, -1, 1]), np.array([-1, 1, 0, 0])


class WolfSheep(spinney.Model, rounds=100):
    """Sheep eat grass, wolves eat sheep, and both breed and starve."""

    side: int = param(100, "Its width and height.", minimum=2)
    animals: tuple[int, int] = param((1000, 500), "How many sheep and wolves there are at first.", minimum=0)
    breeding: tuple[float, float] = param((0.4, 0.2), "The probability that each breeds.", minimum=0, maximum=1)
    meals: tuple[float, float] = param((5.0, 13.0), "The energy that each gets from a meal.", minimum=0)
    regrowth: int = param(10, "The rounds for which eaten grass is gone.", minimum=1)

    def stock(self, agents: Agents, state: State, chance: Chance) -> None:
        draws = chance.shared("start")
        cells = draws.many(self.side**2)
        state.wait = (cells.below(2) * cells.below(self.regrowth)).reshape(self.side, self.side)
        for is_wolf, count, meal in zip([False, True], self.animals, self.meals, strict=True):
            agents.spawn(count, at_random=draws, is_wolf=is_wolf, energy=draws.many(count).between(0, 2 * meal))

    def wander(self, agents: Agents, grid: Grid, chance: Chance) -> None:
        is_open = grid.is_ground(agents.x[:, None] + ACROSS, agents.y[:, None] + DOWN)
        way = chance.of(agents.id, "way").weighted(is_open)
        agents.propose(agents.x + ACROSS[way], agents.y + DOWN[way])

    def starve_or_breed(self, agents: Agents, chance: Chance, is_wolf: bool) -> None:
        own = agents.is_wolf == is_wolf
        agents.energy -= own
        agents.despawn(own & (agents.energy < 0))
        parents = np.flatnonzero(own & (agents.energy >= 0))
        parents = parents[chance.of(agents.id[parents], "breeding").flip(self.breeding[is_wolf])]
        agents.energy[parents] /= 2
        agents.spawn(parents=parents)

    def graze(self, agents: Agents, state: State, grid: Grid, chance: Chance) -> None:
        is_first = grid.queue(chance.shared("grazing"), ~agents.is_wolf) == 0
        eats = is_first & (state.wait[agents.y, agents.x] == 0)
        state.wait[agents.y[eats], agents.x[eats]] = self.regrowth + 1
        agents.energy[eats] += self.meals[0]
        self.starve_or_breed(agents, chance, is_wolf=False)

    def hunt(self, agents: Agents, grid: Grid, chance: Chance) -> None:
        """On each cell the first wolf eats the first sheep, the second the second, and so on."""
        draws, cell, wolves = chance.shared("hunting"), agents.y * self.side + agents.x, agents.is_wolf
        hunters, prey = (np.bincount(cell[own], minlength=self.side**2)[cell] for own in (wolves, ~wolves))
        eats, is_eaten = wolves & (prey > 0), ~wolves & (hunters > 0)
        agents.energy[eats & (grid.queue(draws, eats) < prey)] += self.meals[1]
        agents.despawn(is_eaten & (grid.queue(draws, is_eaten) < hunters))
        self.starve_or_breed(agents, chance, is_wolf=True)

    def regrow(self, state: State) -> None:
        state.wait -= state.wait > 0

    def build(self, plan: Plan) -> None:
        plan.grid(self.side, self.side, clash="share").column(is_wolf=False, energy=0.0)
        plan.state(wait=np.zeros((self.side, self.side), int)).setup(self.stock)
        plan.add("propose", self.wander, writes="proposal").add("move", "move_agents")
        plan.add("move", self.graze, writes=["energy", "wait", "agents"])
        plan.add("move", self.hunt, writes=["energy", "agents"]).add("rotate", self.regrow, writes="wait")
        plan.measure("sheep", lambda agents: (~agents.is_wolf).sum())
        plan.measure("wolves", lambda agents: agents.is_wolf.sum())
        plan.measure("grass", lambda state: (state.wait == 0).sum())
        plan.shade("wait", self.regrowth, 0).colour("wait", "#7fbf7b")
        plan.paint_agents("sheep", "s", is_wolf=False).paint_agents("wolves", "W", is_wolf=True)


if __name__ == "__main__":
    spinney.main(WolfSheep)
