"""A first draft is right, or is told why not."""

import threading
import traceback
from collections import Counter

import numpy as np
import pytest
import spinney
from conftest import sketch

count = 0


def run(system, writes=(), **overrides):
    def build(plan):
        plan.column(coins=1).state(turn=0, deck=[1], field=np.zeros(2, int)).setup(lambda agents: agents.spawn(3))
        plan.add("move", system, writes=writes)

    return spinney.Simulation(sketch(build), **overrides).step(3)


def test_an_exception_keeps_its_traceback_and_names_the_round():
    def divide(round):
        1 / (2 - round)

    for drive in [lambda: run(divide), lambda: spinney.run(sketch(lambda plan: plan.add("move", divide)), rounds=5)]:
        with pytest.raises(spinney.RunError, match="system `divide` failed in round 2: ZeroDivisionError") as raised:
            drive()
        assert isinstance(raised.value.__cause__, ZeroDivisionError)
        assert traceback.extract_tb(raised.value.__cause__.__traceback__)[-1].line == "1 / (2 - round)"


def counts():
    global count
    count += 1


@pytest.mark.parametrize(
    ("system", "writes", "words"),
    [
        (lambda agents: agents.coins.fill(2), [], "in its `writes`"),
        (lambda agents: setattr(agents, "id", 2), ["coins"], "read-only"),
        (lambda agents: setattr(agents, "coins", 0.5), ["coins"], "Cannot cast"),
        (lambda agents: setattr(agents, "coin", 1), ["coins"], "no column `coin`"),
        (lambda agents: agents.coins + 1, ["coins"], "returned a value"),
        (lambda agents: agents.x, [], "not every agent has `x`"),
        (lambda agents: agents.despawn([0]), [], "`agents`, which is not in its `writes`"),
        (lambda agents: np.add.at(agents.coins, [0], 1), [], "its `writes`"),
        (lambda state: np.add.at(state.field, [0], 1), [], "its `writes`"),
        (lambda agents: setattr(agents, "coins", np.full(3, 2**63, np.uint64)), ["coins"], "does not fit"),
        (lambda agents: agents.despawn(agents.id[agents.coins > 0]), ["agents"], "rows, and not ids"),
        (lambda agents: agents.rows([7]), [], "no agent has the id 7"),
        (lambda agents: agents.proposals(), [], "needs a grid"),
        (lambda state: setattr(state, "turn", {"w": np.ones(2)}), ["turn"], "`ndarray` would come back"),
        (lambda state: setattr(state, "turn", Counter()), ["turn"], "`Counter` would come back"),
        (lambda agents: agents.despawn([3]), ["agents"], "no row 3"),
        (lambda agents: agents.despawn([True]), ["agents"], "a flag for each of 3"),
        (lambda agents: agents.spawn(2, coins=[1, 2, 3]), ["agents"], "one value or 2"),
        (lambda agents: agents.spawn(1, coins=1.5), ["agents"], "Cannot cast"),
        (lambda state: setattr(state, "turn", 1), [], "`turn`, which is not in its `writes`"),
        (lambda state: state.deck.append(1), ["turn"], "`deck`, which is not in its `writes`"),
        (lambda state: state.field.fill(1), ["turn"], "read-only"),
        (lambda state: setattr(state, "tunr", 1), ["turn"], "no `tunr`"),
        (lambda state: setattr(state, "turn", {1}), ["turn"], "`set` cannot be kept"),
        (lambda state: state.deck.append(state.deck), ["deck"], "nested too deeply"),
        (lambda chance: chance.shared("a").flip(2), [], "probability 2"),
        (lambda chance: chance.shared("a").below(2.5), [], "cannot take 2.5"),
        (lambda chance: chance.shared("a").weighted([]), [], "weights"),
        (lambda chance, agents: chance.of(agents.id > 0, "a"), [], "not the flags"),
        (lambda grid: None, [], "plan.grid"),
        (lambda world: None, [], "takes `world`"),
        (lambda: None, ["coin"], "no column or state `coin`"),
        (counts, [], "changes `count`"),
    ],
)
def test_a_slip_is_refused(system, writes, words):
    with pytest.raises(spinney.RunError, match=words):
        run(system, writes)


def test_an_assignment_leaves_the_old_array_as_it_was():
    def swap(agents, state):
        old, state.field = state.field, state.field + 1
        agents.coins, state.turn = 7, int((state.field - old).sum())
        held = agents.coins
        agents.coins = held * 2
        agents.coins += held

    simulation = run(swap, ["coins", "field", "turn"])
    assert (simulation.agents()["coins"].tolist(), simulation.state()["turn"]) == ([21, 21, 21], 2)


def test_ids_give_rows_after_a_death():
    def cull(agents, round):
        agents.despawn(agents.rows([round - 1] if round < 3 else []))

    assert run(cull, "agents").agents()["id"].tolist() == [2]


def test_slips_in_a_plan_are_refused():
    def early(agents):
        agents.spawn(3)
        agents.coins[:] = 5

    for build, words in [
        (lambda plan: plan.column(coins=0).setup(early), "before its agents are born"),
        (lambda plan: plan.space(5, 5).add("move", "move_agents"), "needs a grid"),
        (lambda plan: plan.network(3, links=[(0, 1, {"weight": 2})]), "a link is two nodes"),
    ]:
        with pytest.raises(spinney.RunError, match=words):
            spinney.run(sketch(build))


def test_a_proposal_that_comes_after_the_move_is_refused():
    def build(plan):
        plan.grid(9).setup(lambda agents, chance: agents.spawn(9, at_random=chance.shared("start")))
        plan.add("move", lambda agents: agents.propose(0, 0), writes="proposal")

    with pytest.raises(spinney.RunError, match="nobody moves"):
        spinney.run(sketch(build), samples=3)


def test_parameters_are_not_lost():
    class Base(spinney.Model, rounds=1):
        rate: float = spinney.param(0.1, maximum=1)
        stock: list[int] = spinney.param([5])
        seed: int = 0

        def build(self, plan):
            plan.result("rate", lambda: self.rate)

    class Fast(Base):
        rate = 0.9

    class Spender(Base):
        def build(self, plan):
            plan.add("move", lambda: self.stock.append(1))

    class Capped(Base):
        cap: int | None = 5

    assert (spinney.run(Fast).result, spinney.run(Base).result) == ({"rate": 0.9}, {"rate": 0.1})
    with pytest.raises(spinney.InputError, match="`rate` cannot be 2"):
        spinney.run(Fast, rate=2)
    with pytest.raises(spinney.RunError, match="changed `stock`"):
        spinney.run(Spender, samples=2)
    with pytest.raises(TypeError, match="only if that is its default"):
        spinney.run(Capped)


@pytest.mark.filterwarnings("ignore::spinney.Note")
def test_what_is_kept_past_a_call_does_no_harm():
    kept, errors = [], []

    def meddle(agents):
        try:
            len(agents)
        except spinney.RunError as error:
            errors.append(error)

    def hoard(agents, state, chance):
        for coins, field, *_ in kept:
            coins[:], field[:] = 99, 99
        agents.coins += 1
        kept.append((agents.coins, state.field, agents, chance.shared("a")))
        thread = threading.Thread(target=meddle, args=[agents])
        thread.start()
        thread.join()

    simulation = run(hoard, ["coins", "field"])
    assert (simulation.agents()["coins"].tolist(), simulation.state()["field"].tolist()) == ([4, 4, 4], [0, 0])
    del simulation
    meddle(kept[0][2])
    assert len(errors) == 4 and kept[-1][0].tolist() == [4, 4, 4]
    with pytest.raises(spinney.RunError, match="an earlier call"):
        run(lambda chance: kept[0][3].flip(0.5))
