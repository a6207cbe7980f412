"""What a Python system can do, held against Rust or against plain loops."""

from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import spinney
from conftest import lists, rust, sketch
from spinney import param


def test_draws_are_those_of_rust_in_a_sample_and_in_exact_mode():
    class Dice(spinney.Model, name="race"):
        def turn(self, state, chance):
            seat = state.seat
            state.squares[seat] = (state.squares[seat] + chance.shared("die").dice(3, 3) - 1) % 10 + 1
            state.scores[seat] += state.squares[seat]
            state.seat = 1 - seat

        def build(self, plan):
            plan.state(seat=0, squares=[4, 8], scores=[0, 0]).add(
                "move", self.turn, writes=["seat", "squares", "scores"]
            )
            plan.finish_when(lambda state: max(state.scores) >= 12)
            plan.winner(2, lambda state: 2 - state.seat)

    for overrides in [{"samples": 500}, {"mode": "exact"}]:
        ours = spinney.run(Dice, **overrides).result
        theirs = spinney.run("dirac", starts=[4, 8], target=12, **overrides).result
        assert ours["win_probability"] == pytest.approx(theirs["win_probability"], abs=1e-14)


@pytest.mark.parametrize("overrides", ["seed=1", "seed=2", 'mode="exact"'])
def test_an_epidemic_on_a_network_equals_the_rust_one(overrides, monkeypatch):
    class Epidemic(spinney.Model):
        edges: Path

        def spread(self, agents, network, chance):
            for case in np.flatnonzero(agents.health == 1):
                agents.health[case], draws = 2, chance.of(agents.id[case], "contacts")
                for other in network.neighbours(which=[case]).other:
                    agents.health[other] |= agents.health[other] == 0 and draws.flip(0.5)[0]

        def begin(self, agents, network):
            agents.health[network.find("a")] = 1

        def build(self, plan):
            plan.network(self.edges).column(health=0).setup(self.begin).add("move", self.spread, writes="health")
            plan.finish_when(lambda agents: not (agents.health == 1).any())
            plan.measure("infected", lambda agents: (agents.health > 0).sum())

    Path("e.csv").write_text("b,a\nb,c\na,c\nc,d\nd,e\na,e\n")
    key, value = overrides.split("=")
    ours = spinney.run(Epidemic, edges="e.csv", **{key: int(value) if value.isdigit() else value.strip('"')})
    # This version of the example names its streams, as Python does.
    monkeypatch.setenv("EXAMPLE", "second/epidemic")
    theirs = rust(
        "examples/released", f"run epidemic --set edges=e.csv --set first=a --set transmission=0.5 --set {overrides}"
    )
    assert ours.result == theirs["result"]


def test_a_rust_model_s_own_columns_can_be_changed():
    class Bumping(spinney.Model, extends="dice"):
        def bump(self, agents, state):
            agents.score[(agents.seat != state.turn) & (agents.square == state.landing)] = 0

        def build(self, plan):
            plan.add_after("advance", self.bump, writes="score")

    ours = spinney.run("dirac", models=[Bumping], target=6).result
    assert ours == rust("examples/bumping_dice", "run dirac --set target=6")["result"]


def test_best_play_and_a_named_policy():
    class Pig(spinney.Model):
        def play(self, state, chance):
            (own, other, total), draws = state.turn, chance.shared("turn")
            holds = total > 0 and draws.choose(state.seat, state.turn, ["roll", "hold"]) == "hold"
            if not holds:
                face = draws.range(1, 7)
                total = 0 if face == 1 else total + face
            state.turn = (own, other, total)
            if holds or total == 0 or own + total >= 12:
                state.turn, state.seat = (other, own + total, 0), 3 - state.seat

        def build(self, plan):
            plan.state(seat=1, turn=(0, 0, 0)).add("move", self.play, writes=["seat", "turn"])
            plan.finish_when(lambda state: state.turn[1] >= 12).winner(2, lambda state: 3 - state.seat)
            plan.policy("hold_20", lambda turn, options: options[turn[2] >= 20]).policy("broken", lambda *_: 1 / 0)

    ours = spinney.run(Pig, policy=["best", "hold_20"], mode="exact", record="choices")
    theirs = rust("examples/best_pig", 'run best_pig --set target=12 --set policy=["best","hold_20"] --set mode=exact')
    assert ours.result["win_probability"] == pytest.approx(theirs["result"]["win_probability"], abs=1e-12)
    assert ours.to_dict()["best_play"]["value"] == pytest.approx(theirs["best_play"]["value"], abs=1e-12)
    assert set(ours.choices["option"]) == {"roll", "hold"}
    with pytest.raises(spinney.RunError, match="`play` failed in round .*ZeroDivisionError"):
        spinney.run(Pig, policy="broken")


@pytest.mark.parametrize("home", ["grid", "space"])
@pytest.mark.parametrize("wraps", [False, True])
def test_neighbours_equal_a_search_of_all_pairs_as_agents_come_and_go(home, wraps):
    checked = []

    def compare(agents, near):
        apart = [np.abs(own[:, None] - own) for own in (agents.x, agents.y)]
        x, y = (np.minimum(own, 9 - own) for own in apart) if wraps else apart
        is_near = (np.maximum(x, y) if home == "grid" else np.hypot(x, y)) <= 2
        np.fill_diagonal(is_near, False)
        assert sorted(zip(near.agent, near.other, strict=True)) == list(zip(*is_near.nonzero(), strict=True))
        assert near.sum(agents.mark[near.other]).tolist() == (is_near @ agents.mark).tolist()
        assert near.count(agents.mark[near.other] > 3).tolist() == (is_near & (agents.mark > 3)).sum(1).tolist()
        assert (agents.mark[agents.id < 30] == agents.id[agents.id < 30]).all()
        checked.append(len(agents))

    def wander(agents, chance):
        draws = chance.of(agents.id, "way")
        agents.propose(agents.x + draws.range(-1, 2), agents.y + draws.range(-1, 2))

    def live(agents, chance):
        draws = chance.of(agents.id, "life")
        agents.despawn(draws.flip(0.2))
        agents.spawn(parents=draws.flip(0.2), mark=agents.mark + 1)

    def build(plan):
        plan.column(mark=-1).setup(
            lambda agents, chance: agents.spawn(30, at_random=chance.shared("at"), mark=range(30))
        )
        plan.add("propose", wander, writes="proposal").add("rotate", live, writes="agents")
        if home == "grid":
            plan.grid(9, 9, wraps=wraps, clash="share").add("resolve", "resolve_clashes").add("move", "move_agents")
            plan.add("observe", lambda agents, grid: compare(agents, grid.neighbours(2)))
        else:
            plan.space(9, 9, wraps=wraps).add("move", "move_points")
            plan.add("observe", lambda agents, space: compare(agents, space.neighbours(2)))

    simulation = spinney.Simulation(sketch(build)).step(8)
    assert len(checked) == 8 and len(set(checked)) > 1
    assert simulation.image().startswith(b"\x89PNG")


def test_clashes_walls_and_priorities():
    def push(agents, grid):
        assert grid.is_free([0, 1, 3, 4], 0).tolist() == [False, True, False, False]
        agents.propose(1, 0)

    def build(plan):
        plan.grid(walls=[[0, 0, 0, 1]], clash="priority").setup(lambda agents: agents.spawn(2, x=[0, 2], y=0))
        plan.add("propose", lambda agents: setattr(agents, "priority", [1, 5]), writes="priority")
        plan.add("propose", push, writes="proposal").add("resolve", "resolve_clashes").add("move", "move_agents")

    assert spinney.Simulation(sketch(build)).step().agents()["x"].tolist() == [0, 1]


def test_links_come_and_go():
    def rewire(agents, network):
        network.unlink(0, 1)
        network.link(0, [2, 3], weight=[0.5, 2])
        agents.spawn(parents=[1])

    def build(plan):
        plan.network(4, links=[(0, 1)]).add("move", rewire, writes=["links", "agents"])
        plan.result("strength", lambda network: (near := network.neighbours()).sum(near.weight))

    assert spinney.run(sketch(build)).result["strength"] == [2.5, 1, 0.5, 2, 1]


def test_parameters_are_typed_and_checked():
    class Typed(spinney.Model, rounds=0):
        share: float = param(0.5, "A share.", minimum=0, maximum=1)
        kind: Literal["a", "b"] = "a"
        pair: tuple[int, str] = (1, "x")
        many: list[float] = param([1.0])
        file: Path | None = None

        def build(self, plan):
            text = self.file and plan.read(self.file)
            plan.result("seen", lambda: repr((self.share, self.kind, self.pair, self.many, text)))

    Path("f.txt").write_text("größe")
    given = {"share": 1, "kind": "b", "pair": [2, "y"], "many": [3], "file": "f.txt"}
    assert spinney.run(Typed, **given).result["seen"] == "(1.0, 'b', (2, 'y'), [3.0], 'größe')"
    for bad, words in [
        ({"share": 2}, "`share` cannot be 2"),
        ({"kind": "c"}, "`kind` cannot be"),
        ({"pair": [1, 2]}, "`pair.* cannot be 2"),
        ({"file": "none.txt"}, "no file `none.txt`"),
        ({"shore": 1}, "no key `shore`"),
    ]:
        with pytest.raises(spinney.InputError, match=words):
            spinney.run(Typed, **bad)


def test_a_path_carries_the_keys_that_say_how_to_read_it():
    class Contacts(spinney.Model):
        edges: Path
        note: Path

        def build(self, plan):
            heights = plan.read_layer({"path": self.edges.name, "row_names": True})
            text = plan.read(self.note)
            plan.network(self.edges).result("seen", lambda agents: [len(agents), heights.shape[1], len(text)])

    Path("c.dat").write_text("20 1 2\n40 2 3\n60 1 2\n80 3 4\n")
    Path("n.txt").write_bytes("größe".encode("latin1"))
    edges = {"path": Path("c.dat"), "from": 2, "to": 3, "weight": False}
    note = {"path": "n.txt", "encoding": "latin1"}
    assert spinney.run(Contacts, edges=edges, note=note, rounds=0).result["seen"] == [4, 2, 5]
    for given, words in [
        ({"edges": "c.dat"}, "from = 2, to = 3, weight = false"),
        ({"note": "n.txt"}, "encoding"),
        ({"note": note | {"header": True}}, "has no `header`"),
    ]:
        with pytest.raises(spinney.InputError, match=words):
            spinney.run(Contacts, **({"edges": edges, "note": note} | given), rounds=0)


def test_too_many_newborns_are_refused_before_they_are_allocated():
    class Swarm(spinney.Model):
        def build(self, plan):
            plan.column(size=0).setup(lambda agents: agents.spawn(10**9, size=1))

    with pytest.raises(spinney.RunError, match="more than the limit"):
        spinney.run(Swarm)


def test_state_keeps_its_types_across_a_checkpoint():
    first = {
        "mixed": [None, True, 1, 1.0, "x", (2,), {"k": [3]}],
        "field": np.arange(8, dtype=np.uint8).reshape(2, 2, 2),
    }

    def grow(state):
        state.field += 1
        state.mixed.append(len(state.mixed))

    def model(**more):
        return sketch(
            lambda plan: (
                plan.state(**first, **more)
                .add("move", grow, writes=list(first))
                .result("all", lambda state: repr((state.mixed, state.field)))
            )
        )

    spinney.run(model(), flags={"checkpoint": "c"})
    assert spinney.resume("c", rounds=2, models=[model()]).result["all"] == repr(
        (first["mixed"] + [7, 8], first["field"] + 2)
    )
    with pytest.raises(spinney.InputError, match="different set of rules"):
        spinney.resume("c", models=[model(other=0)])
    assert lists(spinney.Simulation(model()).layers()) == {"field": first["field"].tolist()}


def test_agents_with_no_columns_have_exact_odds():
    def branch(agents, chance):
        agents.spawn(parents=chance.of(agents.id, "births").flip(0.5))
        agents.despawn(chance.of(agents.id, "deaths").flip(0.3))

    def build(plan):
        plan.setup(lambda agents: agents.spawn(1)).add("move", branch, writes="agents")
        plan.finish_when(lambda round: round == 2).result("alive", lambda agents: len(agents))

    assert spinney.run(sketch(build, rounds=2), mode="exact").result["mean"]["alive"] == pytest.approx(1.2**2)
    spinney.conform(sketch(build, rounds=2))


def test_each_neighbour_is_as_likely_to_be_picked():
    def listen(agents, network, chance):
        agents.heard = network.neighbours().pick(chance.of(agents.id, "whom"))

    def build(plan):
        plan.network(4, links=[(0, 1), (1, 2)]).column(heard=0).add("move", listen, writes="heard")
        plan.finish_when(lambda: True).result("heard", lambda agents: agents.heard @ [1, 10, 100, 1000])

    assert spinney.run(sketch(build), mode="exact").result["mean"]["heard"] == 1 + 10 + 100 + 3000


def test_text_in_a_sweep_stays_apart():
    class Versions(spinney.Model, rounds=1):
        version: str = "1.0"

        def build(self, plan):
            plan.result("share", lambda: 1e-20)

    results = spinney.sweep(Versions, out="d", sweep={"version": ["1.10", "1.1"]}).results
    assert (results["param.version"].tolist(), results["share"].tolist()) == (["1.10", "1.1"], [1e-20] * 2)
