"""Slips that NumPy and Python let pass give the right value or an error."""

import io
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
import spinney
from conftest import call
from spinney._reach import Reach


def model_of(rule, writes=("coins",), count=10):
    class Purse(spinney.Model, rounds=1):
        def build(self, plan):
            plan.column(coins=10, dead=0, share=0.0).state(stock=np.zeros(3, int))
            plan.setup(lambda agents: agents.spawn(count, dead=np.arange(count) % 2))
            plan.add("move", rule, writes=writes).result("coins", lambda agents: agents.coins.sum())

    return Purse


def through_a_copy(coins):
    (coins + 1).copy()[0] = 0.5


@pytest.mark.parametrize(
    "write",
    [
        lambda coins: coins.__setitem__(coins > 0, coins[coins > 0] * 1.05),
        lambda coins: coins[2:].__setitem__(0, 0.5),
        lambda coins: coins.flat.__setitem__(0, 0.5),
        lambda coins: coins.fill(0.5),
        lambda coins: np.put(coins, [0], 0.5),
        lambda coins: np.putmask(coins, coins > 0, 0.5),
        lambda coins: np.place(coins, coins > 0, 0.5),
        lambda coins: np.add.at(coins, [0], 0.5),
        lambda coins: np.divide.at(coins, [0], 3),
        lambda coins: coins.__setitem__(0, np.uint64(2**63)),
        through_a_copy,
        lambda coins: np.putmask(coins, mask=coins > 0, values=0.5),
        lambda coins: np.place(arr=coins, mask=coins > 0, vals=0.5),
        lambda coins: np.copyto(coins, 0.5, casting="unsafe"),
        lambda coins: np.put_along_axis(coins, np.array([0]), 0.5, 0),
        lambda coins: np.add(coins, 0.5, out=coins, casting="unsafe"),
        lambda coins: np.divmod(coins, 0.75, out=(None, coins), casting="unsafe"),
        lambda coins: np.full(10, 0.5).cumsum(out=coins),
        lambda coins: np.take(np.full(10, 0.5), np.arange(10), out=coins),
        lambda coins: coins[::2].flat.__setitem__(0, 0.5),
    ],
)
def test_a_value_that_whole_numbers_cannot_hold_is_refused(write):
    with pytest.raises(spinney.RunError, match="does not fit"):
        spinney.run(model_of(lambda agents: write(agents.coins)))


def rule_for(array, write):
    """A model that calls `write` on a column or on the state, as it is lent or after an assignment."""

    def rule(agents, state):
        holder, name = (state, "stock") if "stock" in array else (agents, "coins")
        if "assigned" in array:
            setattr(holder, name, getattr(holder, name) + 1)
        write(getattr(holder, name))

    return model_of(rule, ["coins", "stock"])


@pytest.mark.parametrize("array", ["coins", "stock", "assigned coins", "assigned stock"])
@pytest.mark.parametrize(
    "view",
    [
        np.asarray,
        np.ascontiguousarray,
        memoryview,
        lambda array: array.view(np.ndarray),
        lambda array: array.base,
        lambda array: np.asarray(array).base,
        lambda array: array.data,
        lambda array: array.__array__(),
        lambda array: np.asarray(array[1:]),
        lambda array: np.asarray(array.__iadd__(1)),
        lambda array: np.asarray(np.divmod(array, 2, out=(array, None))[0]),
        lambda array: np.frombuffer(array, array.dtype),
        lambda array: np.lib.stride_tricks.as_strided(array),
        lambda array: array.reshape(1, -1)[:, ::2].T[::-1].base.base,
    ],
)
def test_a_plain_view_of_whole_numbers_is_read_only(array, view):
    with pytest.raises(spinney.RunError, match="(?s)read-only.*write to the array itself"):
        spinney.run(rule_for(array, lambda values: view(values).__setitem__(0, 0.5)))


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda coins: setattr(coins, "real", 0.5), "write to the array itself"),
        (lambda coins: np.nditer(coins, op_flags=["readwrite"]), "write to the array itself"),
        (lambda coins: coins.reshape(2, 5).T.flat.__setitem__(0, 0.5), "write to the array itself"),
        (lambda coins: coins.view(float).fill(0.5), "read-only"),
        (lambda coins: np.add.at(np.asarray(coins), [0, 0], 0.5), "write to the array itself"),
        (lambda coins: np.sqrt.at(np.asarray(coins)[2:], [0]), "write to the array itself"),
        (lambda coins: np.asarray(coins).setflags(write=True), "WRITEABLE"),
        (lambda coins: coins.__iadd__(pandas.Series(np.full(10, 0.5))), "round it yourself"),
    ],
)
def test_other_ways_into_the_memory_are_refused(write, words):
    with pytest.raises(spinney.RunError, match=words):
        spinney.run(rule_for("coins", write))


def test_outside_a_system_numpy_is_as_it_was():
    spinney.run(rule_for("coins", lambda coins: np.add.at(coins, [0], 1)))
    ours, numpys = np.arange(3), np.arange(3)
    ours.flags.writeable = numpys.flags.writeable = False
    np.add.at(ours, [0, 0], 2)
    np.ufunc.at(np.add, numpys, [0, 0], 2)
    assert ours.tolist() == numpys.tolist() == [4, 1, 2]


RIGHT_WRITES = [
    lambda values: values.__setitem__(values > 4, 2.0),
    lambda values: values[::-2][1:].__setitem__(0, 77),
    lambda values: values[3:3].fill(77),
    lambda values: values.reshape(2, 5).T[1].fill(77),
    lambda values: values.view(np.uint64).fill(77),
    lambda values: values.__imul__(3),
    lambda values: values.__setitem__(values > 4, values[values > 4].__iadd__(1)),
    lambda values: values[2:].__iadd__(np.int8(3)),
    lambda values: values.flat.__setitem__(1, 77),
    lambda values: values[::2].flat.__setitem__(1, 77),
    lambda values: setattr(values, "flat", [1, 2]),
    lambda values: values[::-1].sort(),
    lambda values: values[::-1].partition(3),
    lambda values: values.clip(2, 5, out=values),
    lambda values: np.add.at(values, [0, 0], 1),
    lambda values: np.add(values, 1, out=values, where=values > 4),
    lambda values: np.multiply(values, 0.5, out=values, where=values % 2 == 0, casting="unsafe"),
    lambda values: np.divmod(values, 3, out=(None, values)),
    lambda values: np.cumsum(values, out=values),
    lambda values: np.ones((2, 10)).sum(0, out=values),
    lambda values: np.take(values, np.arange(10)[::-1], out=values),
    lambda values: np.concatenate([values[5:] + 1, values[:5] + 1], out=values),
    lambda values: np.put(values, [0], 77),
    lambda values: np.put_along_axis(values, np.array([0]), 77, 0),
    lambda values: np.putmask(values, values > 4, values * 2),
    lambda values: np.place(values, values > 4, [1, 2]),
    lambda values: np.copyto(values, values * 2, where=values > 4),
    lambda values: np.fill_diagonal(values[:9].reshape(3, 3), 77),
    lambda values: np.random.default_rng(1).shuffle(values),
]


@pytest.mark.parametrize("write", RIGHT_WRITES)
def test_a_right_write_does_what_numpy_does_and_needs_writes(write):
    def model(writes):
        class Row(spinney.Model, rounds=1):
            def rule(self, agents, state):
                write(agents.coins)
                write(state.stock)

            def build(self, plan):
                plan.column(coins=0).state(stock=np.arange(10))
                plan.setup(lambda agents: agents.spawn(10, coins=np.arange(10))).add("move", self.rule, writes=writes)
                plan.result("both", lambda agents, state: [agents.coins.tolist(), state.stock.tolist()])

        return Row

    write(expected := np.arange(10))
    assert spinney.run(model(["coins", "stock"])).result["both"] == [expected.tolist()] * 2
    for writes in ("coins", "stock"):
        with pytest.raises(spinney.RunError, match="its `writes`"):
            spinney.run(model(writes))


def test_an_array_that_is_not_in_writes_has_only_its_own_remedy():
    with pytest.raises(spinney.RunError, match="its `writes`") as raised:
        spinney.run(model_of(lambda agents: agents.dead.fill(1)))
    assert "plain view" not in str(raised.value) and "in call" not in str(raised.value)


def test_whole_values_pass_and_the_state_is_guarded_too():
    def pay(agents):
        agents.coins[:3] = np.floor(agents.coins[:3] * 1.15)
        agents.coins += 1
        np.add.at(agents.coins, [0, 0], 1)

    assert spinney.run(model_of(pay)).result["coins"] == 115
    with pytest.raises(spinney.RunError, match="0.5 does not fit"):
        spinney.run(model_of(lambda state: state.stock.__setitem__(0, 0.5), "stock"))
    with pytest.raises(spinney.RunError, match="does not fit"):
        spinney.run(model_of(lambda agents: agents.spawn(1, coins=np.array([2**63], np.uint64)), "agents"))


@pytest.mark.parametrize("count", [2, 100])
@pytest.mark.parametrize(
    "rule",
    [
        lambda agents: agents.despawn(agents.dead),
        lambda agents: agents.spawn(parents=agents.dead),
        lambda agents: agents.share.__setitem__(agents.dead, 1),
        lambda agents: agents.despawn(agents.rows(agents.id[agents.dead])),
        lambda agents: agents.despawn(1 - agents.dead),
        lambda agents: agents.despawn(~agents.dead),
        lambda agents: agents.despawn(np.where(agents.dead, 0, 1)),
    ],
)
def test_a_column_of_0_and_1_is_not_rows(rule, count):
    with pytest.raises(spinney.RunError, match="values == 1"):
        spinney.run(model_of(rule, ["agents", "share"], count))


def test_repeated_ids_have_their_own_message():
    with pytest.raises(spinney.RunError, match=r"(?s)the id 1 more than once.*\.many"):
        spinney.run(model_of(lambda chance: chance.of([0, 1, 1], "meet") and None))
    with pytest.raises(spinney.RunError, match='stream "step" again'):
        spinney.run(model_of(lambda agents, chance: [chance.of(agents.id, "step") for _ in "ab"] and None, count=999))


@pytest.mark.parametrize("draw", [random.random, np.random.normal, lambda: np.random.bytes(4 * 624)])
def test_the_global_generators_are_refused(draw):
    with pytest.raises(spinney.RunError, match="global generator"):
        spinney.run(model_of(lambda: draw() and None))


def test_setting_an_attribute_of_a_simulation_is_refused():
    with pytest.raises(AttributeError, match="friction"):
        spinney.Simulation("evacuation").friction = 0.5


def test_numpy_s_flags_stay_flags():
    class Night(spinney.Model, rounds=3):
        def turn(self, state, agents):
            state.day = ~state.day
            agents.up[:] = np.array([2, 0], np.uint8).view(bool)

        def build(self, plan):
            plan.column(up=False).state(day=np.True_).setup(lambda agents: agents.spawn(2))
            plan.add("move", self.turn, writes=["day", "up"])
            plan.result("both", lambda state, agents: [state.day, agents.up.view(np.uint8).sum()])

    assert spinney.run(Night).result["both"] == [False, 1]
    spinney.conform(Night)


class Algebra(spinney.Model, rounds=1):
    def build(self, plan):
        plan.result("corner", lambda: np.linalg.inv(np.eye(100) + 1)[0, 0])


def test_linear_algebra_has_room_on_the_stack():
    assert spinney.run(Algebra).result["corner"] == pytest.approx(100 / 101)
    assert spinney.run(Algebra, samples=4, threads=2).result["stats"]["corner"]["max"] == pytest.approx(100 / 101)
    spinney.conform(Algebra)


def step_a_large_grove(queue=None):
    result = spinney.Simulation("hangman", length=5).step(3).result
    return queue.put(result) if queue else result


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_simulation_runs_in_a_forked_worker():
    expected, context = step_a_large_grove(), multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=step_a_large_grove, args=(queue,), daemon=True).start()
    assert queue.get(timeout=120) == expected


def test_workers_take_a_compiled_module_under_spawn(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(multiprocessing, "get_context", lambda _, get=multiprocessing.get_context: get("spawn"))
    spinney.sweep("dice", out="d", samples=2, processes=2, models=[spinney._native])
    assert Path("d/runs/2-of-2.1.log").exists()


def test_workers_end_with_their_parent():
    script = "import spinney; spinney.sweep('dice', out='d', samples=10**9, processes=2)"
    parent = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True)
    try:
        while len(list(Path("d").glob("runs/*.log"))) < 2:
            time.sleep(0.01)
        parent.kill()
        # The pipe closes only when the last worker has gone.
        assert parent.communicate(timeout=60)[0] == b""
    except BaseException:
        os.killpg(parent.pid, signal.SIGKILL)
        raise


class Labels(spinney.Model, rounds=2):
    code: str = "1"

    def flag(self):
        if self.code == "2":
            raise ValueError("no")
        return True

    def build(self, plan):
        plan.measure("label", lambda: self.code).result("flag", self.flag).result("none", lambda: None)


def test_a_sweep_s_tables_have_the_model_s_types_and_can_be_saved():
    with pytest.warns(spinney.Note):
        sweep = spinney.sweep(Labels, out="d", sweep={"code": ["1", "2", "007"]}, record="metrics")
    results = polars.DataFrame(sweep.results)
    assert results["param.code"].to_list() == ["1", "2", "007"]
    assert (results["label"].to_list(), results["flag"].to_list()) == (["1", None, "007"], [True, None, True])
    assert sweep.metrics["label"].tolist() == ["1", "1", "007", "007"] and sweep.results["error"][0] is None
    for table in (sweep.results, sweep.summary, sweep.metrics, sweep.bands):
        polars.DataFrame(table).write_parquet(io.BytesIO())


def test_an_outcome_can_be_pickled():
    outcome = spinney.run("hangman", length=3, record="agents")
    copy = pickle.loads(pickle.dumps(outcome))
    assert (repr(copy), copy.to_dict(), copy._repr_html_()) == (repr(outcome), outcome.to_dict(), outcome._repr_html_())
    assert copy.agents["secret"].tolist() == outcome.agents["secret"].tolist()


SCRIPT = """
import spinney, helper
class Count(spinney.Model, rounds=3):
    def build(self, plan):
        plan.result("one", lambda: 1).metric("twice", lambda round: helper.scale(round) if "a" in {"a", "b"} else 0)
spinney.main(Count)
"""


def test_an_edit_to_a_helper_is_noticed_and_a_comment_is_no_edit(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def sweep(helper):
        Path("helper.py").write_text(helper)
        command = [sys.executable, "count.py", "sweep", "count", "--metrics", "--out", "d"]
        return subprocess.run(command, capture_output=True, text=True)

    Path("count.py").write_text(SCRIPT)
    helper = "BY = 2\ndef scale(value):\n    return BY * value"
    assert sweep(helper).returncode == 0
    commented = sweep("# A comment\n" + helper)
    assert commented.returncode == 0 and "not known" not in commented.stderr
    assert "had `twice` = 2, and now has 3" in sweep(helper.replace("2", "3")).stderr
    assert "1 point" in call(sys.executable, "count.py", "collect", "d")


def test_a_library_outside_site_packages_counts_by_its_version(monkeypatch):
    for folder in ["tool", "tool-1.dist-info"]:
        Path("libraries", folder).mkdir(parents=True)
    Path("libraries/tool/__init__.py").write_text("__version__ = '1'\ncalls = []\ndef note():\n    calls.append(1)")
    monkeypatch.syspath_prepend(Path("libraries").resolve())
    import tool

    before = Reach([]).digest([tool.note])
    tool.note()
    assert Reach([]).digest([tool.note]) == before
    tool.__version__ = "2"
    assert Reach([]).digest([tool.note]) != before


class Bank:
    def __init__(self):
        self.paid = 0

    def pay(self, state):
        self.paid += 1
        state.total = self.paid


class Ledger(spinney.Model, rounds=10):
    def build(self, plan):
        plan.state(total=0).add("move", Bank().pay, writes="total").result("total", lambda state: state.total)


RARE = []


class Rarely(spinney.Model, rounds=3):
    def note(self, chance):
        if chance.shared("luck").flip(0.002):
            RARE.append(1)

    def build(self, plan):
        plan.add("move", self.note)


@pytest.mark.filterwarnings("ignore::spinney.Note")
def test_an_object_that_a_system_changes_is_resumed_or_refused():
    assert spinney.run(Ledger).result == {"total": 10}
    spinney.run(Ledger, rounds=4, flags={"checkpoint": "c"})
    assert spinney.resume("c", rounds=10, models=[Ledger]).result == {"total": 10}
    for model, how, name in [
        (Ledger, {"samples": 100}, "paid"),
        (Ledger, {"mode": "exact"}, "paid"),
        (Rarely, {"samples": 2000}, "RARE"),
    ]:
        with pytest.raises(spinney.RunError, match=f"changed `{name}`"):
            spinney.run(model, **how)
    with pytest.raises(spinney.RunError, match="changed `paid`"):
        spinney.sweep(Ledger, out="o", samples=3)


class RareLeak(spinney.Model, rounds=1):
    def build(self, plan):
        kept = [0]

        def step(state, chance):
            state.seen = kept[0]
            kept[0] += chance.shared("coin").flip(0.1)

        plan.state(seen=0).add("move", step, writes="seen").result("seen", lambda state: state.seen)


@pytest.mark.parametrize("seed", range(6))
def test_a_sweep_stops_at_a_change_that_only_some_runs_make(seed):
    with pytest.raises(spinney.Error, match="would carry over"):
        spinney.sweep(RareLeak, out="d", samples=200, seed=seed)


class PassingLeak(spinney.Model, rounds=1):
    def build(self, plan):
        kept = [False]

        def step(state, chance):
            state.seen = kept[0]
            kept[0] = chance.shared("coin").flip(0.15)

        plan.state(seen=False).add("move", step, writes="seen").result("seen", lambda state: state.seen)


@pytest.mark.parametrize("seed", range(12))
def test_a_sample_stops_at_a_change_that_the_next_run_undoes(seed):
    with pytest.raises(spinney.RunError):
        spinney.run(PassingLeak, samples=100, seed=seed)
