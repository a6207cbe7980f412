"""Civil violence, after Epstein (2002), with the parameters and the order of turns of Mesa's example.

python python/examples/epstein.py watch epstein
"""

import math

import numpy as np
import spinney
from spinney import Agents, Chance, Me, Plan, param


class Epstein(spinney.Model, rounds=50):
    """Citizens rebel when their grievance outweighs the risk of arrest, and cops jail those whom they see."""

    side: int = param(40, "The board's width and height. It wraps.", minimum=1)
    legitimacy: float = param(0.8, "How far citizens accept their rulers.", minimum=0, maximum=1, changeable=True)
    max_jail: int = param(1000, "The longest term, in rounds.", minimum=0, changeable=True)
    vision: int = param(7, "How many steps away everyone sees and moves.", minimum=1, changeable=True)

    def settle(self, agents: Agents, chance: Chance) -> None:
        draws = chance.shared("settlers")
        settlers = draws.many(self.side**2).weighted([0.7, 0.074, 0.226]).reshape(self.side, self.side)
        y, x = np.nonzero(settlers == 0)
        hardship, caution = draws.many(len(x)).uniform(), draws.many(len(x)).uniform()
        agents.spawn(len(x), kind="citizens", x=x, y=y, hardship=hardship, caution=caution)
        y, x = np.nonzero(settlers == 1)
        agents.spawn(len(x), kind="cops", x=x, y=y)

    def act(self, me: Me) -> None:
        if me.kind == "cops":
            if suspect := me.pick_near(self.vision, mood="active"):
                suspect.mood, suspect.term = "jailed", me.below(self.max_jail + 1)
        elif me.term:
            me.term -= 1
            return
        else:
            cops, rebels = me.count_near(self.vision, kind="cops"), 1 + me.count_near(self.vision, mood="active")
            risk = me.caution * (1 - math.exp(-2.3 * round(cops / rebels)))
            me.mood = "active" if me.hardship * (1 - self.legitimacy) - risk > 0.1 else "quiet"
        me.move_to_free(self.vision)

    def build(self, plan: Plan) -> None:
        plan.grid(self.side, wraps=True, neighbours="von_neumann")
        plan.kind("citizens", mood=["quiet", "active", "jailed"], hardship=0.0, caution=0.0, term=0).kind("cops")
        plan.setup(self.settle).add("move", self.act)
        plan.measure("active", lambda citizens: (citizens.mood == "active").sum())
        plan.measure("jailed", lambda citizens: (citizens.mood == "jailed").sum())
        plan.chart("citizens", "active", "jailed")
        plan.paint_agents("cops", "c", kind="cops").paint_agents("active", "!", mood="active")


if __name__ == "__main__":
    spinney.main(Epstein)
