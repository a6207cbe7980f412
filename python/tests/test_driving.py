"""Scenarios from Python give what the command line gives."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
import spinney
from conftest import BUILT, ROOT, call, lists, rust


@pytest.mark.parametrize(
    ("name", "overrides", "typed"),
    [
        ("ladders", {"mode": "exact", "players": np.int64(3)}, "--set mode=exact --set players=3"),
        ("dirac", {"starts": (1, 2), "seed": None}, "--set starts=[1,2]"),
        ("evacuation", {"samples": 3, "friction": 0.25}, "--set samples=3 --set friction=0.25"),
        ("elves", {"random": {"width": 9, "height": 5, "density": 0.5}}, "--set random={width=9,height=5,density=0.5}"),
        ("hangman", {"length": 3}, "--set length=3"),
    ],
)
def test_an_outcome_is_the_json(name, overrides, typed):
    outcome = spinney.run(name, **overrides)
    assert outcome.to_dict() == rust("spinney", f"run {name} {typed}")
    assert outcome.result == outcome.to_dict()["result"]
    assert repr(outcome) + "\n" == call(BUILT / "spinney", "run", name, *typed.split())


def test_tables_go_into_pandas_and_polars():
    outcome = spinney.run("hangman", length=3, record=["metrics", "agents"])
    rust("spinney", "run hangman --set length=3 --metrics m.csv --agents a.csv")
    for table, name in [(outcome.metrics, "m.csv"), (outcome.agents, "a.csv")]:
        assert lists(table) == pandas.read_csv(name, keep_default_na=False).to_dict("list")
        assert polars.DataFrame(table).to_dict(as_series=False) == pandas.DataFrame(table).to_dict("list")
    assert polars.DataFrame(outcome.agents)["secret"].dtype == polars.String
    bands = spinney.run("dice", die="fair", samples=9, target=30, record="metrics").metrics
    assert bands["running"][0] == 9 and "scores.2.p95" in bands


def test_a_simulation_steps_and_shows_itself():
    Path("grove.txt").write_text("..#\n.##\n")
    simulation = spinney.Simulation("elves", map=Path("grove.txt"))
    assert lists(simulation.agents()) == {"id": [0, 1, 2], "x": [2, 1, 2], "y": [0, 1, 1]}
    assert (simulation.origin, lists(simulation.layers())) == ((1, 0), {"agents": [[False, True], [True, True]]})
    whole = spinney.run("elves", map="grove.txt", record="agents", flags={"image": "e.png"})
    assert (simulation.step(100).round, simulation.result) == (whole.rounds, whole.result)
    assert lists(simulation.agents()) == lists(whole.agents)
    assert simulation.image() == Path("e.png").read_bytes()
    assert "<img" in simulation._repr_html_() and "srcdoc" in whole._repr_html_()


def test_a_sweep_a_checkpoint_and_a_profile():
    Path("s.toml").write_text("model = 'dice'\nparams.starts = [1, 2]\ncase = [{name = '=1'}, {name = '7'}]")
    sweep = spinney.sweep("s.toml", out="d", sweep={"sides": range(2, 4)}, target=20, record="metrics")
    call(BUILT / "spinney", *"sweep s.toml --out e --set sweep.sides=[2,3] --set target=20 --metrics".split())
    assert Path("d/results.csv").read_bytes() == Path("e/results.csv").read_bytes()
    assert sweep.results["case"].tolist() == ["=1", "=1", "7", "7"]
    assert polars.DataFrame(sweep.results)["param.sides"].to_list() == [2, 3, 2, 3]
    assert len(sweep.bands["round"]) == len(sweep.metrics["round"]) == sweep.results["rounds"].sum()

    spinney.run("evacuation", rounds=9, flags={"checkpoint": "c"})
    assert spinney.resume("c", rounds=1000).result == spinney.run("evacuation").result
    assert "resolve_clashes" in spinney.profile("elves").systems["name"]


def test_errors_and_notes_have_the_same_words():
    ran = subprocess.run([BUILT / "spinney", "run", "dice", "--set", "sidez=3"], capture_output=True, text=True)
    with pytest.raises(spinney.InputError) as raised:
        spinney.run("dice", sidez=3)
    assert ran.stderr.replace("--set", "keyword") == f"error: {raised.value}\n"
    with pytest.raises(spinney.InputError, match="unknown field `metric`"):
        spinney.run("dice", flags={"metric": "m.csv"})
    with pytest.warns(spinney.Note, match="skipped the title"):
        spinney.Simulation("elves", grid="Some elves\n##")
    Path("s.toml").write_text("model = 'elves'\nparams.grid = '##'\nexpect.elves = 3")
    with pytest.raises(spinney.RunError, match="`elves` to be 3, but it is 2"):
        spinney.run("s.toml")


@pytest.mark.parametrize("is_stepped", [False, True])
def test_another_thread_runs_meanwhile_and_can_interrupt(is_stepped):
    started = threading.Event()

    class Endless(spinney.Model, extends="dice"):
        def build(self, plan):
            plan.finish_when(lambda: bool(started.set()))

    def interrupt():
        started.wait()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    simulation = spinney.Simulation(Endless)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.step(2**50) if is_stepped else spinney.run(Endless, rounds=2**50, flags={"checkpoint": "c"})
    if is_stepped:
        assert simulation.round + 1 == simulation.step().round
    else:
        with pytest.raises(spinney.InputError, match="is at round"):
            spinney.resume("c", rounds=0, models=[Endless])


def test_the_package_has_the_command_line():
    command = Path(sys.executable).with_name("spinney")
    assert call(command, "run", "dirac") == call(BUILT / "spinney", "run", "dirac")
    example = ROOT / "python/examples/wealth.py"
    assert "How many there are" in call(sys.executable, example, "models", "wealth")
    assert "people = 1000" in call(sys.executable, example, "new", "wealth")
