"""Ants that find food, and lay a trail of scent to it on their way home.

python python/examples/ants.py run ants --animation ants.gif
"""

import numpy as np
import spinney
from spinney import Agents, Me, Plan, State, param


class Ants(spinney.Model, rounds=200):
    """One at a time, ants with no load follow the scent outwards or wander, and the rest carry theirs home."""

    ants: int = param(200, "How many there are.", minimum=0)
    side: int = param(51, "The board's width and height. The nest is in the middle.", minimum=11)
    evaporation: float = param(
        0.05, "The share of the scent that is lost in a round.", minimum=0, maximum=1, changeable=True
    )

    def hatch(self, agents: Agents) -> None:
        agents.spawn(self.ants, x=self.side // 2, y=self.side // 2)

    def act(self, me: Me, state: State) -> None:
        nest = (self.side // 2, self.side // 2)
        if me.is_laden and me.place == nest:
            me.is_laden = False
            state.stored += 1
        elif me.is_laden:
            me.scent += 1
            me.move_to(me.step_towards(nest))
        elif me.food:
            me.food -= 1
            me.is_laden = True
        elif me.scent > 0.05 and me.flip(0.8):
            here, far, scent = me.far, state.far, state.scent
            me.move_to(me.best_cell(1, lambda cell: scent[cell[::-1]] if far[cell[::-1]] > here else 0))
        else:
            me.move_at_random(1)

    def build(self, plan: Plan) -> None:
        y, x = np.indices((self.side, self.side)) - self.side // 2
        piles = [np.hypot(x - across * self.side, y - down * self.side) < 3 for across, down in [(0.2, 0), (-0.3, 0.3)]]
        plan.grid(self.side, clash="share").column(is_laden=False).setup(self.hatch)
        plan.state(food=10 * sum(piles), scent=np.zeros(x.shape), far=np.hypot(x, y), stored=0)
        plan.add("move", self.act).diffuse("move", "scent", 0.2, self.evaporation)
        plan.measure("stored", lambda state: state.stored)
        plan.shade("scent", 0, 2).paint("food", "*").paint_agents("laden", "O", is_laden=True)


if __name__ == "__main__":
    spinney.main(Ants)
