"""SALib finds the Ishigami function's Sobol indices from a sweep of its design."""

import math

import pandas
from SALib.analyze.sobol import analyze
from SALib.sample.sobol import sample
from support import BUILT, InFolder

PROBLEM = {"num_vars": 3, "names": ["x1", "x2", "x3"], "bounds": [[-math.pi, math.pi]] * 3}
KNOWN = {"S1": [0.3139, 0.4424, 0.0], "ST": [0.5576, 0.4424, 0.2437]}


class Sensitivity(InFolder):
    def test_ishigami(self):
        points = pandas.DataFrame(sample(PROBLEM, 4096, seed=1), columns=PROBLEM["names"])
        points.to_csv(self.folder / "points.csv")
        self.call(BUILT / "examples/ishigami", "sweep", "ishigami", "--set", "design=points.csv", "--out", "d")
        results = pandas.read_csv(self.folder / "d/results.csv", converters={"param.x2": float})
        self.assertEqual(list(results["param.x2"]), list(points["x2"]))
        indices = analyze(PROBLEM, results["y"].to_numpy(), seed=1)
        for name, known in KNOWN.items():
            self.assertLess(abs(indices[name] - known).max(), 0.01, indices[name])
