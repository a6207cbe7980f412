"""Spinney's command line, with elves that rest every fifth round.

python python/examples/tired_elves.py run elves --set rounds=100
"""

import spinney
from spinney import Agents, Plan


def rest(agents: Agents, round: int) -> None:
    agents.withdraw((agents.id + round) % 5 == 0)


class TiredElves(spinney.Model, extends="elves"):
    def build(self, plan: Plan) -> None:
        # A quiet round no longer means the end, so the run goes on until `rounds`.
        plan.add("propose", rest, writes="proposal").finish_when(lambda: False)


if __name__ == "__main__":
    spinney.main(TiredElves)
