"""Rules for one agent have Rust's semantics and draws, and refuse what would be wrong."""

import numpy as np
import pandas
import pytest
import spinney
from boltzmann import Boltzmann
from conftest import lists, rust, sketch


def after(build, rounds=1):
    return spinney.Simulation(sketch(build)).step(rounds)


def test_the_draws_are_those_of_rust():
    rust("examples/boltzmann", "run boltzmann --set agents=300 --set side=7 --set rounds=20 --agents a.csv")
    ours, theirs = spinney.Simulation(Boltzmann, agents=300, side=7).step(20), pandas.read_csv("a.csv")
    assert [ours.agents()[name].tolist() for name in "xy"] == [theirs[name].tolist() for name in "xy"]
    gini = rust("examples/boltzmann", "run boltzmann --set agents=300 --set side=7 --set rounds=20")["result"]["gini"]
    assert ours.result["gini"] == pytest.approx(gini, abs=1e-12)


@pytest.mark.parametrize(("order", "values"), [("by_id", [1, 2, 3, 1]), ("at_once", [1, 2, 3, 0])])
def test_agents_see_earlier_turns_unless_they_act_at_once(order, values):
    def copy(me):
        me.value = me.find((me.id + 1) % 4).value
        me.echo = me.value

    def build(plan):
        plan.spawn({"value": range(4)}).column(echo=0).add("move", copy, order=order)

    assert lists(after(build).agents()) == {"id": [0, 1, 2, 3], "echo": values, "value": values}


@pytest.mark.parametrize(
    ("neighbours", "far"),
    [
        ("moore", lambda x, y: max(abs(x), abs(y))),
        ("von_neumann", lambda x, y: abs(x) + abs(y)),
        ("hex", lambda x, y: max(abs(x), abs(y), abs(x + y))),
    ],
)
def test_searches_equal_a_loop_over_all_agents(neighbours, far):
    def look(me, state):
        near = [other for other in me.near("anywhere") if 0 < far(other.x - me.x, other.y - me.y) <= 2]
        ill = [other for other in near if other.kind == "people" and other.health == "ill"]
        assert set(me.near(2)) == set(near)
        assert me.count_near(2, health="ill") == me.count_near(2, kind="people", health="ill") == len(ill)
        assert me.pick_near(2, health="ill") in (ill or [None])
        assert me.sum_near("age", 2) == sum(other.age for other in near if other.kind == "people")
        state.found += len(ill)
        if me.kind == "people":
            me.health, me.age = me.pick(["well", "ill"]), me.below(90)
        me.move_to_free(1)

    def build(plan):
        plan.grid(9, neighbours=neighbours).kind("people", health=["well", "ill"], age=0).kind("dogs").state(found=0)
        plan.spawn(25, kind="people").spawn(10, kind="dogs").add("move", look)

    assert after(build, 4).state()["found"] > 50


@pytest.mark.parametrize("order", ["in_turn", "at_once"])
@pytest.mark.parametrize("side", [3, 9])
def test_counts_follow_moves_changes_births_and_deaths(order, side):
    def meddle(me):
        if me.flip(0.1):
            return me.die()
        other = me.pick_near("anywhere")
        me.group = me.below(12)
        if order == "in_turn" and other:
            other.group, other.kind = me.below(3), me.pick(["cats", "dogs"])
            if (cell := me.free_cell(2)) and me.flip(0.5):
                me.move_to((cell[0] + side, cell[1]))
            elif cell:
                me.spawn_child(cell)
            me.remove(other) if me.flip(0.2) else me.move_to_free("anywhere")
        for tests in [{"kind": "cats"}, {"kind": "dogs", "group": 0}, {"group": me.below(12)}]:
            found = me.near(2, **tests)
            assert me.count_near(2, **tests) == len(found)
            assert me.pick_near(2, **tests) in (found or [None])

    def build(plan):
        plan.grid(side, wraps=True).column(group=0).kind("cats").kind("dogs").spawn(side**2 // 2, kind="cats")
        plan.add("move", meddle, order=order).result("left", lambda agents: len(agents))

    assert spinney.run(sketch(build, rounds=5), samples=20).result["stats"]["left"]["mean"] > 1


def test_kinds_have_their_own_columns_births_and_deaths():
    def hunt(me):
        me.remove(me.pick_near("anywhere", kind="hares"))
        me.spawn_child(energy=7)

    def feed(hares):
        hares.energy += 1

    def build(plan):
        plan.kind("hares", energy=1, ears=2).kind("foxes", energy=5).spawn(3, kind="hares").spawn(1, kind="foxes")
        plan.add("move", hunt, kind="foxes").add("move", feed, writes="energy")
        plan.result("foxes", lambda foxes: foxes.energy.tolist()).result("kinds", lambda agents: agents.kind.tolist())

    simulation = after(build)
    assert simulation.result == {"foxes": [5, 7], "kinds": ["hares", "hares", "foxes", "foxes"]}
    table = pandas.DataFrame(simulation.agents())
    assert (table.energy.tolist(), table.ears.isna().tolist()) == ([2, 2, 5, 7], [False, False, True, True])


def test_one_whose_kind_is_changed_gets_no_turn_as_the_old_kind():
    def convert(me):
        for other in me.near("anywhere", kind="rebels"):
            other.kind = "cops"

    def build(plan):
        plan.kind("rebels").kind("cops", badge=9).spawn(5, kind="rebels").add("move", convert, kind="rebels")
        plan.result("badges", lambda cops: cops.badge.tolist())

    assert after(build).result == {"badges": [9] * 4}


def test_vectors_and_categories_serve_both_forms_of_rule():
    def one(me):
        me.traits = (me.id, me.traits[1])
        me.mood = "angry" if me.id else me.mood

    def whole(agents):
        agents.traits[:, 1] += agents.mood == "angry"
        agents.mood[agents.traits[:, 0] == 2] = "glad"

    def build(plan):
        plan.column(traits=(0, 5), mood=["calm", "angry", "glad"]).spawn(3)
        plan.add("move", one).add("move", whole, writes=["traits", "mood"])

    table = lists(after(build).agents())
    assert table == {"id": [0, 1, 2], "traits.1": [0, 1, 2], "traits.2": [5, 6, 6], "mood": ["calm", "angry", "glad"]}


def test_fields_are_read_added_to_climbed_and_diffused():
    def climb(me, state):
        me.move_to(me.best_cell(1, "height"))
        me.scent += 8
        assert state.scent[me.y, me.x] == me.scent

    def build(plan):
        plan.grid(3).state(height=np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]]), scent=np.zeros((3, 3)))
        plan.spawn({"x": [0], "y": [2]}).add("move", climb).diffuse("move", "scent", 0.5, 0.5)

    assert after(build).state()["scent"].tolist() == [[0.25] * 3, [0.25, 2, 0.25], [0.25] * 3]


def test_a_field_under_hexagons_has_six_neighbours_and_is_drawn():
    def build(plan):
        plan.state(heat=np.pad([[6.0]], 1)).grid(3, neighbours="hex").diffuse("move", "heat", 1).shade("heat", 0, 1)

    simulation = after(build)
    assert simulation.state()["heat"].tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert simulation.image().startswith(b"\x89PNG")


def test_sight_and_paths_go_round_walls():
    def walk(me, state):
        state.seen.append([me.count_near(reach, sight=True) for reach in (1, "anywhere")])
        if step := me.step_towards((2, 2)):
            me.move_to(step)

    def build(plan):
        plan.grid(walls=[[0, 1, 0], [0, 1, 0], [0, 0, 0]], neighbours="von_neumann").state(seen=[])
        plan.kind("walkers").spawn({"x": [0, 2], "y": [0, 2], "kind": ["walkers", ""]})
        plan.add("move", walk, kind="walkers")

    assert after(build, 4).state()["seen"] == [[0, 0], [0, 0], [0, 1], [1, 1]]


def test_points_find_the_nearest_and_move():
    def approach(me):
        across, down = me.nearest(3.0).offset
        me.propose((me.x + across / 4, me.y + down / 4))

    def build(plan):
        plan.space(10, 10, wraps=True).spawn({"x": [1.0, 9.0], "y": [5.0, 5.0]})
        plan.add("propose", approach, order="at_once")

    assert after(build).agents()["x"].tolist() == [0.5, 9.5]


def test_travellers_follow_routes_and_meet():
    def travel(me):
        if road := me.step_towards(2):
            me.move_to(road)
        me.met = me.count_near("here")

    def breed(people):
        people.spawn(parents=[0])

    def build(plan):
        plan.network(3, links=[(0, 1), (1, 2), (0, 2, 5.0)], places=True).kind("people", met=0)
        plan.spawn({"node": [0, 1, 2]}, kind="people").add("move", travel, kind="people", order="by_id")
        plan.add("move", breed, writes="agents").result("at", lambda people: [people.node, people.met])

    assert after(build).result == {"at": [[1, 2, 2, 1], [1, 1, 1, 1]]}


def test_exact_mode_follows_turns_picks_and_tallies():
    def grab(me, state, winners):
        if state.is_there and me.flip(0.5):
            state.is_there = False
            winners.add(me.id)

    def build(plan):
        plan.spawn(2).state(is_there=True).tally("winners", 2).add("move", grab)
        plan.finish_when(lambda state: not state.is_there)

    assert spinney.run(sketch(build, rounds=99), mode="exact").result["winners"] == pytest.approx([0.5, 0.5])


def test_a_kept_handle_stays_its_own_agent_while_the_others_are_reused():
    kept, seen = [], []

    def rule(me):
        seen.append(me.id)
        if me.id % 3 == 0:
            kept.append(me)

    after(lambda plan: plan.spawn(7).add("move", rule, order="by_id"))
    assert seen == list(range(7))
    assert [repr(me) for me in kept] == ["<agent 0>", "<agent 3>", "<agent 6>"]


@pytest.mark.parametrize("order", ["by_id", "at_once"])
def test_a_name_finds_its_column_in_whichever_model_is_running(order):
    def double(me):
        me.one, me.two = me.one * 2, me.two * 2

    first = after(lambda plan: plan.column(one=1, two=10).spawn(2).add("move", double, order=order))
    second = after(lambda plan: plan.column(two=0.5, one=3).spawn(2).add("move", double, order=order))
    assert lists(first.step(1).agents()) == {"id": [0, 1], "one": [4, 4], "two": [40, 40]}
    assert lists(second.step(1).agents()) == {"id": [0, 1], "two": [2, 2], "one": [12, 12]}


def keep(me, kept=[]):  # noqa: B006
    kept.append(me)
    return None if len(kept) == 1 else kept.pop(0).coins


def pay_the_dead(me):
    other = me.pick_near("anywhere")
    me.remove(other)
    other.coins += 1


def swallow(me):
    try:
        me.move_to(me.pick_near("anywhere").place)
    except Exception:
        pass


@pytest.mark.parametrize(
    ("rule", "options", "words"),
    [
        (keep, {}, "after the call"),
        (swallow, {}, "clash='share'"),
        (lambda me: setattr(me, "coins", 0.5), {}, "does not fit"),
        (lambda me: setattr(me, "coin", 1), {}, "coin"),
        (lambda me: me.mood == "angy", {}, "one of 'calm', 'angry'"),
        (lambda me: me.near(1, mood="angy"), {}, "one of 'calm', 'angry'"),
        (lambda me: me.near(1, coin=1), {}, "no column `coin`"),
        (lambda me: setattr(me, "traits", (1, 2, 3)), {}, "takes 2 numbers"),
        (lambda me: me.near("linked"), {}, "network"),
        (lambda me: me.coinz, {}, "did you mean `coins`"),
        (lambda me: me.pick_near("anywhere").die(), {}, "me.remove"),
        (lambda me: setattr(me, "x", 1), {}, "me.move_to"),
        (lambda me: me.mood > "calm", {}, "no order"),
        (lambda agents: agents.mood > "calm", {}, "no order"),
        (lambda me: me.near(1, coins=lambda own: own > 0), {}, "loop over"),
        (lambda me, state: np.any(state.grass), {}, "one cell at a time"),
        (lambda me, state: state.grass == 0, {}, "one cell at a time"),
        (lambda me, state: np.add.at(np.asarray(state.bins), 0, 0.5), {}, "read-only"),
        (pay_the_dead, {}, "has died"),
        (lambda me: me.coins, {}, "returned a value"),
        (lambda me: me.move_to_free(1), {"order": "at_once"}, "cannot do"),
        (lambda me: setattr(me.pick_near("anywhere"), "coins", 1), {"order": "at_once"}, "cannot do"),
        (lambda me, state: setattr(state, "total", 1), {"order": "at_once"}, "total"),
        (lambda me, chance: None, {}, "both `me` and `chance`"),
        (lambda me: None, {"kind": "cats"}, "no kind `cats`"),
        (lambda agents: None, {"order": "by_id"}, "does not take `me`"),
        (lambda agents: agents.mood == "angy", {}, "one of 'calm', 'angry'"),
        (lambda agents: agents.mood.fill("angry!"), {"writes": "mood"}, "one of 'calm', 'angry'"),
        (lambda agents: agents.mood.fill("angry"), {}, "read-only"),
        (lambda agents: agents.traits.fill(1), {}, "read-only"),
        (lambda agents: agents.traits.fill(0.5), {"writes": "traits"}, "does not fit"),
        (lambda agents: None, {"writes": "x"}, "agents.propose"),
    ],
)
def test_slips_are_refused_in_the_words_of_python(rule, options, words):
    def build(plan):
        plan.grid(3).column(coins=0, mood=["calm", "angry"], traits=(0, 0)).spawn(3)
        plan.state(total=0, bins=np.zeros(2, int), grass=np.zeros((3, 3)))
        plan.add("move", rule, **options)

    with pytest.raises(spinney.RunError) as refusal:
        after(build)
    assert words in str(refusal.value)
    assert not [own for own in ("::", "spinney/_", "Moore") if own in str(refusal.value)]
