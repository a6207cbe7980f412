"""The examples give their known values, and the same bytes however they are run."""

import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas
import pytest
import spinney
import xxhash
from conftest import ROOT, call, lists, rust, sketch
from epstein import Epstein
from goose import Goose
from tired_elves import TiredElves
from traders import Traders
from wealth import Wealth
from wolf_sheep import WolfSheep

SMALL = {"side": 20, "animals": (60, 20), "rounds": 30}


def test_tired_elves_equal_the_rust_ones():
    rust(
        "examples/tired_elves", "run elves --set random={width=30,height=30,density=0.5} --set rounds=60 --agents a.csv"
    )
    field = {"width": 30, "height": 30, "density": 0.5}
    assert lists(spinney.Simulation(TiredElves, random=field).step(60).agents()) == pandas.read_csv("a.csv").to_dict(
        "list"
    )
    systems = spinney.profile(TiredElves, rounds=5).systems
    assert systems["stage"][systems["name"] == "rest"].tolist() == ["propose"]


def test_the_odds_of_the_goose():
    result = spinney.run(Goose, mode="exact").result
    assert result["win_probability"] == pytest.approx([0.393625137, 0.379985312], abs=1e-9)
    assert result["mean"]["deadlock"] == pytest.approx(0.226389551, abs=1e-9)


def test_wealth_is_kept_and_spreads_out():
    outcome = spinney.run(Wealth, people=5000, rounds=200, record="agents")
    wealth = outcome.agents["wealth"]
    assert (wealth.sum(), wealth.min()) == (5000, 0)
    assert outcome.result["gini"] == pytest.approx(np.abs(wealth[:, None] - wealth).mean() / 2)


def test_wolves_and_sheep_fare_as_in_rust():
    ours = spinney.run(WolfSheep, samples=40, **SMALL).result["stats"]
    small = "--set side=20 --set animals=[60,20] --set rounds=30"
    theirs = rust("examples/wolf_sheep", f"run wolf_sheep {small} --set samples=400")["result"]["stats"]
    for name in ["sheep", "wolves", "grass"]:
        assert abs(ours[name]["mean"] - theirs[name]["mean"]) < 4 * theirs[name]["sd"] / 6


@pytest.mark.parametrize(
    "command",
    [
        "tired_elves elves --set rounds=20",
        "wealth wealth --set people=50",
        "goose goose",
        "boltzmann boltzmann --set agents=50 --set side=4 --set rounds=20",
        "epstein epstein --set side=12 --set vision=2 --set legitimacy=0.5 --set rounds=20",
        "traders traders --set traders=40 --set rounds=10",
        "ants ants --set ants=20 --set side=15 --set rounds=30",
        "wolf_sheep wolf_sheep --set side=9 --set animals=[20,5] --set rounds=20",
    ],
)
def test_each_conforms(command):
    name, *arguments = command.split()
    assert call(sys.executable, ROOT / f"python/examples/{name}.py", "conform", *arguments).startswith("ok")


def test_births_survive_a_checkpoint():
    whole = spinney.run(WolfSheep, record="agents", flags={"animation": "whole.gif"}, **SMALL)
    spinney.run(WolfSheep, flags={"checkpoint": "c", "animation": "a.gif"}, **SMALL | {"rounds": 11})
    resumed = spinney.resume("c", rounds=30, models=[WolfSheep], record="agents")
    assert lists(resumed.agents) == lists(whole.agents)
    assert Path("a.gif").read_bytes() == Path("whole.gif").read_bytes()


def test_a_stored_checkpoint_goes_on():
    Path("c").write_bytes((ROOT / "tests/stored/v1/python/wolf_sheep.checkpoint").read_bytes())
    assert spinney.resume("c", rounds=30, models=[WolfSheep]).result == spinney.run(WolfSheep, **SMALL).result


@pytest.mark.filterwarnings("ignore::spinney.Note")
@pytest.mark.parametrize(("model", "size"), [(Epstein, {"side": 8}), (Traders, {"traders": 9})])
def test_a_stored_checkpoint_with_kinds_categories_vectors_or_fields_goes_on(model, size):
    Path("c").write_bytes((ROOT / f"tests/stored/v3/python/{model.__name__.lower()}.checkpoint").read_bytes())
    resumed = spinney.resume("c", rounds=9, models=[model], record="agents")
    np.testing.assert_equal(lists(resumed.agents), lists(spinney.run(model, rounds=9, record="agents", **size).agents))


@pytest.mark.filterwarnings("ignore::spinney.Note")
def test_a_damaged_checkpoint_goes_on_or_is_refused():
    spinney.run(WolfSheep, side=3, animals=(3, 1), rounds=1, flags={"checkpoint": "c"})
    sound, damage, refusals = Path("c").read_bytes()[:-8], random.Random(23), []
    for _ in range(300):
        damaged = bytearray(sound)
        damaged[-damage.randrange(1, 250)] = damage.choice([0, 1, 2, 7, 127, 255])
        # A checksum would stop any damage at the door, so it is made right.
        Path("c").write_bytes(damaged + xxhash.xxh3_64_intdigest(damaged).to_bytes(8, "little"))
        try:
            spinney.resume("c", rounds=3, models=[WolfSheep])
        except spinney.Error as error:
            refusals.append(str(error))
    assert 30 < len(refusals) < 300
    assert not [words for words in refusals if "panic" in words]


def test_remembered_rounds_are_those_of_the_rules():
    def toss(state, chance):
        state.heads += int(chance.shared("coin").flip(0.5))

    def build(plan):
        plan.state(heads=0).add("move", toss, writes="heads").finish_when(lambda state: state.heads == 2)

    tosses = sketch(build, rounds=99)
    plain = spinney.run(tosses, samples=600, flags={"no_shortcuts": True})
    assert spinney.run(tosses, samples=600, threads=2).to_dict() == plain.to_dict()
    profile = spinney.profile(tosses, samples=600).to_dict()
    assert profile["result"] == plain.result
    assert 0 < profile["rounds"] < 600 * plain.result["mean_rounds"] / 2


def test_a_sweep_is_the_same_on_processes_and_after_a_kill():
    axes = {"sweep": {"people": [30, 60]}, "samples": 40, "rounds": 20}
    spinney.sweep(Wealth, out="one", **axes)
    spinney.sweep(Wealth, out="two", processes=2, **axes)
    assert len(list(Path("two/runs").glob("*-of-2.*.log"))) == 2
    typed = "sweep wealth --out killed --set sweep.people=[30,60] --set samples=40 --set rounds=20".split()
    with subprocess.Popen([sys.executable, ROOT / "python/examples/wealth.py", *typed]) as child:
        while child.poll() is None and not any(own.stat().st_size for own in Path().glob("killed/runs/*.log")):
            time.sleep(0.001)
        child.kill()
    spinney.sweep(Wealth, out="killed", **axes)
    assert len({Path(name, "results.csv").read_bytes() for name in ["one", "two", "killed"]}) == 1
