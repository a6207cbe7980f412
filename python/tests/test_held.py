"""Tables, graphs and arrays from memory serve as their files would."""

from pathlib import Path

import networkx
import numpy as np
import pandas
import polars
import pytest
import spinney
from conftest import lists, sketch

PEOPLE = {"x": [2, 0], "y": [1, 0], "age": [30, 41], "town": ["007", "=Ayr, NA"], "risk": [0.1, 1.234]}


class Village(spinney.Model, rounds=2):
    people: Path

    def grow_older(self, me):
        me.age += 1

    def build(self, plan):
        plan.grid(3).spawn(self.people).add("move", self.grow_older).result("age", lambda agents: agents.age.sum())


class Club(spinney.Model, rounds=1):
    friends: Path

    def build(self, plan):
        plan.network(self.friends).column(fee=9)


@pytest.mark.parametrize(
    "make", [pandas.DataFrame, polars.DataFrame, lambda own: pandas.DataFrame(own).set_index("age")]
)
def test_a_population_is_kept_in_a_checkpoint(make):
    spinney.run(Village, people=make(PEOPLE), flags={"checkpoint": "c"})
    agents = spinney.resume("c", rounds=5, models=[Village], record="agents").agents
    assert lists(agents) == PEOPLE | {"id": [0, 1], "age": [35, 46]}


def test_a_sweep_takes_populations_and_a_design():
    frames = [pandas.DataFrame(PEOPLE), pandas.DataFrame(PEOPLE)[:1]]
    assert spinney.sweep(Village, out="a", sweep={"people": frames}).results["age"].tolist() == [75, 32]
    with pytest.raises(spinney.InputError, match="changed"):
        spinney.sweep(Village, out="a", sweep={"people": frames[::-1]})
    design = pandas.DataFrame({"sides": [2, 6], "die": ["fair", "fair"]})
    design.to_csv("d.csv", index=False)
    sweeps = [spinney.sweep("dice", out=out, design=own, samples=9) for out, own in [("b", design), ("c", "d.csv")]]
    assert lists(sweeps[0].results) == lists(sweeps[1].results)


def test_text_comes_back_from_a_sweep_as_it_was():
    towns = ["=x", "'=x", "''-x", "'x"]
    people = pandas.DataFrame({"age": 1, "town": towns})
    assert spinney.sweep(Village, out="a", people=people, record="agents").agents["town"].tolist() == towns


def test_a_graph_keeps_its_names_attributes_weights_and_lone_nodes():
    graph = networkx.Graph([("Ann", "B, b", {"weight": 2.5}), ("B, b", (1, 2))])
    graph.add_node("#lone", fee=1)
    networkx.set_node_attributes(graph, {node: str(node)[0] for node in graph}, "team")
    direct = sketch(lambda plan: plan.network(graph).column(fee=9))
    for simulation in [spinney.Simulation(Club, friends=graph), spinney.Simulation(direct)]:
        agents, links = lists(simulation.agents()), lists(simulation.links())
        assert agents["name"] == ["Ann", "B, b", "(1, 2)", "#lone"]
        assert (agents["fee"], agents["team"], agents["degree"]) == ([9, 9, 9, 1], list("AB(#"), [1, 2, 1, 0])
        assert (links["from"], links["to_name"], links["weight"]) == ([0, 1], ["B, b", "(1, 2)"], [2.5, 1])
    one_way = spinney.Simulation(Club, friends=networkx.DiGraph([(1, 0), (0, 2)])).links()
    assert (one_way["from_name"].tolist(), one_way["to_name"].tolist()) == (["1", "0"], ["0", "2"])


def test_a_table_of_links_goes_back_in():
    links = pandas.DataFrame(spinney.Simulation(Club, friends=networkx.path_graph(4)).links())
    again = spinney.Simulation(Club, friends=links[["from", "to", "weight"]]).links()
    assert pandas.DataFrame(again).equals(links)


def test_people_start_on_nodes_by_name_and_find_others_by_name():
    def travel(me):
        me.came_from = int(me.node_name)
        me.move_to(me.find("0")) if me.came_from == 2 else me.move_at_random("linked")

    def build(plan):
        plan.network(pandas.DataFrame({"source": [2, 1], "target": [1, 0]}), places=True).kind("people", came_from=0)
        plan.spawn({"node": [0, 2]}, kind="people").add("move", travel, kind="people")

    people = pandas.DataFrame(spinney.Simulation(sketch(build)).step().agents())[3:]
    assert (people.came_from.tolist(), people.node_name.tolist()) == ([0, 2], ["1", "0"])


def test_links_may_have_one_end_as_their_index():
    links = pandas.DataFrame({"from": [0, 1, 2], "to": [1, 2, 0], "weight": [5, 6, 7]})
    indexed, plain = (spinney.Simulation(Club, friends=table).links() for table in (links.set_index("from"), links))
    assert lists(indexed) == lists(plain) and sorted(plain["weight"]) == [5, 6, 7]
    with pytest.raises(spinney.InputError, match="a column of nodes is missing"):
        spinney.run(Club, friends=links[["to", "weight"]])


def test_a_table_takes_keys_and_its_index_is_no_part_of_a_map():
    roads = pandas.DataFrame({"origin": ["a"], "dest": ["b"], "km": [3]})
    with pytest.raises(spinney.InputError, match='"from": "origin"'):
        spinney.run(Club, friends=roads)
    keyed = {"path": roads, "from": "origin", "to": "dest", "weight": "km"}
    assert spinney.Simulation(Club, friends=keyed).links()["weight"].tolist() == [3]

    class Hills(spinney.Model):
        map: Path

        def build(self, plan):
            plan.state(map=plan.read_layer(self.map))

    heights = pandas.DataFrame([[5, 6], [7, 8]]).rename_axis("y")
    assert spinney.Simulation(Hills, map=heights).state()["map"].tolist() == [[5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda plan: plan.kind("hares", ears=2).spawn({"ears": [1]}), "has no such column"),
        (lambda plan: plan.spawn(pandas.DataFrame({"age": [30]}).to_dict()), "list of values"),
        (lambda plan: plan.spawn({"age": [2**53 + 1, None]}), "`age` cannot be"),
        (lambda plan: plan.network(networkx.MultiGraph([(0, 1), (1, 0)])), "parallel"),
    ],
)
def test_values_that_would_be_lost_are_refused(build, words):
    with pytest.raises(spinney.Error, match=words):
        spinney.run(sketch(build))


def test_an_array_is_a_map_where_a_path_is_wanted():
    class Hills(spinney.Model, rounds=1):
        map: Path
        pairs: list[list[int]]

        def build(self, plan):
            plan.state(map=plan.read_layer(self.map)).result("pairs", lambda: self.pairs)

    heights = np.array([[0, 1.234, -2], [1, 1e-9, 1000]])
    simulation = spinney.Simulation(Hills, map=heights, pairs=np.eye(2, dtype=int))
    assert (simulation.state()["map"].tolist(), simulation.result) == (heights.tolist(), {"pairs": [[1, 0], [0, 1]]})
    typed = spinney.run("elves", grid="#..\n.#.\n..#").result
    assert spinney.run("elves", map=np.where(np.eye(3), "#", ".")).result == typed
    assert spinney.run("elves", map=np.eye(3, dtype=bool), legend={"elf": "1", "ground": "0"}).result == typed


@pytest.mark.parametrize(
    ("people", "words"),
    [
        (pandas.DataFrame(PEOPLE | {"town": ["Ayr", None]}), "`town` cannot be one of agents"),
        (pandas.DataFrame(PEOPLE | {"id": [5, 6]}), "`id`, and that name is taken"),
        (pandas.DataFrame(PEOPLE | {"x": [0.5, 1]}), "no cell"),
        (networkx.Graph([(1, 2, {"weight": "far"})]), "finite number"),
        ("people.csv", "DataFrame"),
    ],
)
def test_what_cannot_be_used_is_refused(people, words):
    with pytest.raises(spinney.Error, match=words):
        spinney.run(Village, people=people)


def test_recorded_tables_have_every_round_after_a_checkpoint():
    options = {"record": ["metrics", "agents"], "flags": {"agents_every": 2}}
    whole = spinney.run("evacuation", rounds=9, **options)
    spinney.run("evacuation", rounds=5, record="metrics", flags={"checkpoint": "c"})
    resumed = spinney.resume("c", rounds=9, **options)
    assert (lists(resumed.metrics), lists(resumed.agents)) == (lists(whole.metrics), lists(whole.agents))


def test_numpy_s_counts_are_counts_and_arrays_like_ids_are_rows():
    def drop_the_first(agents):
        agents.despawn(np.zeros_like(agents.id)[:1])

    def build(plan):
        plan.network(np.int64(4), degree=np.int64(2), rewiring=0).add("move", drop_the_first, writes="agents")

    assert spinney.Simulation(sketch(build)).step(np.int64(2)).agents()["id"].tolist() == [2, 3]
