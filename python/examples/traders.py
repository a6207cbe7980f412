"""Sugarscape with trade, after Epstein and Axtell (1996), with the parameters and the turns of Mesa's example.

python python/examples/traders.py run traders --report trade.html
"""

import math
from pathlib import Path

import numpy as np
import spinney
from spinney import Agent, Me, Plan, State, param


def welfare(trader: Agent, sugar: float, spice: float) -> float:
    for_sugar, for_spice = trader.needs
    return math.pow(sugar, for_sugar / (for_sugar + for_spice)) * math.pow(spice, for_spice / (for_sugar + for_spice))


def rate(trader: Agent, sugar: float, spice: float) -> float:
    """How much spice a unit of sugar is worth to it."""
    for_sugar, for_spice = trader.needs
    return float((spice / for_spice) / (sugar / for_sugar))


def strike_a_deal(one: Agent, other: Agent) -> bool:
    """The one that values sugar more buys some, if both gain and it would still value it more."""
    rates = [rate(trader, *trader.stock) for trader in (one, other)]
    if math.isclose(*rates):
        return False
    buyer, seller = (one, other) if rates[0] > rates[1] else (other, one)
    price = math.sqrt(rates[0] * rates[1])
    sugar, spice = (1, int(price)) if price >= 1 else (int(1 / price), 1)
    bought = (buyer.stock[0] + sugar, buyer.stock[1] - spice)
    sold = (seller.stock[0] - sugar, seller.stock[1] + spice)
    if min(*bought, *sold) <= 0 or rate(buyer, *bought) <= rate(seller, *sold):
        return False
    if welfare(buyer, *bought) <= welfare(buyer, *buyer.stock) or welfare(seller, *sold) <= welfare(
        seller, *seller.stock
    ):
        return False
    buyer.stock, seller.stock = bought, sold
    return True


class Traders(spinney.Model, rounds=50):
    """Traders harvest sugar and spice, barter one for the other, and starve if they run out of either."""

    traders: int = param(200, "How many there are at first.", minimum=0)
    map: Path | None = param(None, "The most sugar on each cell. Spice is its mirror image. [default: two hills]")

    def endow(self, me: Me) -> None:
        me.stock, me.needs = (me.range(25, 51), me.range(25, 51)), (me.range(1, 6), me.range(1, 6))
        me.vision = me.range(1, 6)

    def regrow(self, state: State) -> None:
        state.sugar = np.minimum(state.sugar + 1, state.most)
        state.spice = np.minimum(state.spice + 1, state.most[:, ::-1])
        state.deals = 0

    def harvest(self, me: Me, state: State) -> None:
        (sugar, spice), here, sugars, spices = me.stock, me.place, state.sugar, state.spice
        cells = [cell for cell in me.cells(me.vision) if me.is_free(cell)] or [here]
        scores = [(welfare(me, sugar + sugars[y, x], spice + spices[y, x]), -math.dist((x, y), here)) for x, y in cells]
        best = max(scores)
        me.move_to(me.pick([cell for cell, score in zip(cells, scores, strict=True) if score == best]) or here)
        me.stock = (sugar + me.sugar - me.needs[0], spice + me.spice - me.needs[1])
        me.sugar = me.spice = 0
        if min(me.stock) <= 0:
            me.die()

    def trade(self, me: Me, state: State) -> None:
        for other in me.near(me.vision):
            while strike_a_deal(me, other):
                state.deals += 1

    def build(self, plan: Plan) -> None:
        y, x = np.indices((50, 50))
        hills = (4.9 - np.minimum(np.hypot(x - 37, y - 9), np.hypot(x - 14, y - 36)) / 6).clip(0).astype(int)
        most = (plan.read_layer(self.map) if self.map else hills).astype(float)
        plan.grid(*most.shape[::-1], clash="share", neighbours="von_neumann")
        plan.state(most=most, sugar=most, spice=most[:, ::-1], deals=0).column(stock=(0.0, 0.0), needs=(1, 1), vision=1)
        plan.spawn(self.traders).setup(self.endow).add("move", self.regrow, writes=["sugar", "spice", "deals"])
        plan.add("move", self.harvest).add("move", self.trade).shade("sugar", 0, 4)
        plan.measure("traders", lambda agents: len(agents)).measure("deals", lambda state: state.deals)


if __name__ == "__main__":
    spinney.main(Traders)
