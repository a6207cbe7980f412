"""A first draft is right, or is told why not."""

import random
import threading
import traceback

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


def test_other_chance_gets_a_warning():
    for system in [lambda: None if random.random() else None, lambda: None if np.random.rand() else None]:
        with pytest.warns(spinney.Note, match="without `chance`"):
            run(system)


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
