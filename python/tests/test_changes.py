"""Changes, forks and the page, from Python."""

import json
import urllib.request

import numpy as np
import pytest
import spinney
from conftest import lists
from epstein import Epstein
from spinney import param


class Bank(spinney.Model, rounds=10):
    rate: int = param(1, changeable=True)
    after: int = param(1, changeable=True)
    slip: str = ""

    def earn(self, me, round):
        me.coins += self.rate // (self.slip != "fails" or round < 3)

    def build(self, plan):
        plan.column(coins=self.rate if self.slip == "column" else 0).spawn(2).add("move", self.earn)
        plan.state(copy=self.rate if self.slip == "state" else 0)
        plan.measure("coins", lambda agents: agents.coins.sum())


def test_a_fork_is_changed_and_its_parent_is_not():
    parent = spinney.Simulation("evacuation", friction=0.1).step(20)
    fork = parent.fork().set(friction=np.float64(0.6)).step(30)
    change = [{"after": 20, "friction": 0.6}]
    planned = spinney.run("evacuation", friction=0.1, rounds=50, change=change, record="metrics")
    assert (fork.result, lists(fork.metrics)) == (planned.result, lists(planned.metrics))
    assert parent.round == 20
    assert parent.step(30).result == spinney.run("evacuation", friction=0.1, rounds=50).result != fork.result


def test_rules_in_python_take_the_new_value():
    simulation = spinney.Simulation(Bank).step(2).set(rate=5).step(1)
    assert lists(simulation.metrics) == {"round": [1, 2, 3], "coins": [2, 4, 14]}
    spinney.run(Bank, rounds=2, flags={"checkpoint": "c"})
    assert spinney.resume("c", models=[Bank], rounds=3, rate=5).result == simulation.result


@pytest.mark.parametrize("rounds", [2, 30])
def test_a_fork_of_python_rules_gives_the_bytes_of_its_parent(rounds):
    parent = spinney.Simulation(Epstein, side=12).step(rounds).set(legitimacy=0.4)
    assert repr(lists(parent.fork().step(3).agents())) == repr(lists(parent.step(3).agents()))


@pytest.mark.parametrize(
    ("slip", "changes", "words"),
    [
        ("", {"slip": "x"}, "only `rate`"),
        ("", {"rate": None}, "None"),
        ("", {"after": 2}, "another name"),
        ("column", {"rate": 2}, "start"),
        ("state", {"rate": 2}, "start"),
    ],
)
def test_a_change_that_would_be_ignored_is_refused(slip, changes, words):
    with pytest.raises(spinney.InputError, match=words):
        spinney.Simulation(Bank, slip=slip).step().set(**changes)


def test_each_replicate_refuses_a_change_to_its_own_start():
    class Rare(spinney.Model, rounds=2):
        odds: float = param(0.01, changeable=True)

        def build(self, plan):
            plan.column(ill=False).spawn(1).setup(lambda me: setattr(me, "ill", me.flip(self.odds)))

    with pytest.raises(spinney.Error, match="replicate .* start would differ"):
        spinney.run(Rare, samples=200, change=[{"after": 0, "odds": 0.05}])


def press(page, button):
    request = urllib.request.Request(page.url, json.dumps({"do": button}).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_the_page_shows_a_failing_system_and_lives_on(capsys):
    with spinney.watch(Bank, slip="fails", open=False, wait=False) as page:
        assert capsys.readouterr().out == page.url + "\n"
        views = [press(page, "step") for _ in range(3)]
        assert views[1]["error"] is None
        assert "`earn` failed in round 3" in views[2]["error"] and "ZeroDivisionError" in views[2]["error"]
        assert (press(page, "reset")["error"], press(page, "step")["round"]) == (None, 1)
    with pytest.raises(OSError):
        press(page, "step")
    with pytest.raises(spinney.InputError, match="no key"):
        spinney.watch(Bank, rat=2, open=False)
