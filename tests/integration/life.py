"""The Life example's populations equal those of Golly's QuickLife."""

import json
import re
from pathlib import Path

from support import BUILT, InFolder

PATTERNS = Path("/usr/share/golly/Patterns")
ROUNDS = 300


def has_plain_rule_and_size(path):
    text = path.read_text(errors="replace")
    header = re.search(r"^x *= *(\d+), *y *= *(\d+)(, *rule *= *[Bb]\d*/[Ss]\d*)?\s*$", text, re.M)
    return header and max(int(header[1]), int(header[2])) <= 1000


class Life(InFolder):
    def test_populations(self):
        patterns = [path for path in sorted(PATTERNS.glob("Life*/**/*.rle")) if has_plain_rule_and_size(path)]
        self.assertGreaterEqual(len(patterns), 20)
        for path in patterns:
            with self.subTest(pattern=path.name):
                lines = self.call("bgolly", "-a", "QuickLife", "-m", ROUNDS, "-i", 1, path).replace(",", "")
                theirs = [int(count) for count in re.findall(r"^\d+: (\d+)$", lines, re.M)]
                overrides = [f"pattern={path}", f"rounds={ROUNDS}", f"report_at={list(range(ROUNDS + 1))}"]
                flags = [part for override in overrides for part in ["--set", override]]
                outcome = json.loads(self.call(BUILT / "examples/life", "run", "life", "--json", *flags))
                self.assertEqual([report["result"]["population"] for report in outcome["reports"]], theirs)
        print(f"{len(patterns)} patterns", end=" ")
