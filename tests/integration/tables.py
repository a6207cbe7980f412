"""pandas reads each table as it is meant."""

import json

import pandas
from support import SPINNEY, SWEEP, InFolder


class Tables(InFolder):
    def read(self, name):
        path = self.folder / name
        if path.suffix == ".jsonl":
            return pandas.read_json(path, lines=True)
        return pandas.read_csv(path, keep_default_na=False)

    def test_metrics_and_agents(self):
        for model in ["elves", "hangman", "evacuation"]:
            few = ["--set", "length=4"] if model == "hangman" else []
            for kind in ["csv", "jsonl"]:
                files = ["--metrics", f"m.{kind}", "--agents", f"a.{kind}", "--agents-every", 5]
                outcome = json.loads(self.call(SPINNEY, "run", model, "--json", *few, *files))
            self.assertEqual(list(self.read("m.csv")["round"]), list(range(1, outcome["rounds"] + 1)))
            pandas.testing.assert_frame_equal(self.read("m.csv"), self.read("m.jsonl"))
            pandas.testing.assert_frame_equal(self.read("a.csv"), self.read("a.jsonl"))

    def test_a_sweep(self):
        self.call(SPINNEY, "sweep", SWEEP, "--out", "d", "--set", "samples=30", "--metrics")
        results, summary = self.read("d/results.csv"), self.read("d/summary.csv")
        rolls = results.pivot(index="replicate", columns="point", values="rolls")
        differences = rolls.sub(rolls[0], axis=0)
        for name, expected in [("mean", rolls.mean()), ("sd", rolls.std()), ("diff", differences.mean())]:
            self.assertLess((summary[f"rolls.{name}"] - expected).abs().max(), 1e-9)
        self.assertEqual(len(results.merge(self.read("d/timings.csv"), on=["point", "replicate"])), 18 * 30)
        self.assertEqual(len(self.read("d/metrics/0/0.csv")), results["rounds"][0])

    def test_bands_from_the_long_table(self):
        self.call(SPINNEY, "sweep", SWEEP, "--out", "d", "--set", "samples=40", "--metrics")
        long, bands = (pandas.read_csv(self.folder / f"d/metrics_{name}.csv") for name in ["long", "bands"])
        self.assertEqual(long["point"].nunique(), 18)
        for point, rows in long.groupby("point"):
            runs = rows.pivot(index="round", columns="replicate", values="scores.1")
            own, kept = bands[bands["point"] == point].set_index("round"), runs.ffill()
            expected = {"mean": kept.mean(axis=1), "sd": kept.std(axis=1)}
            expected |= {f"p{share:02}": kept.quantile(share / 100, axis=1) for share in [5, 50, 95]}
            for name, values in expected.items():
                self.assertLess((own[f"scores.1.{name}"] - values).abs().max(skipna=False), 1e-9)
            self.assertEqual(list(own["running"]), list(runs.count(axis=1).shift(-1, fill_value=0)))
