"""What the checks against other programs share. `.ci/integration` runs them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ["BUILT"]).resolve()
SPINNEY = BUILT / "spinney"
SWEEP = ROOT / "scenarios/dice-sweep.toml"


class InFolder(unittest.TestCase):
    """A test with an empty working folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = dict(os.environ)

    def call(self, *command):
        """Runs a command that must succeed, and returns what it prints."""
        ran = subprocess.run(
            [str(part) for part in command],
            cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=600,
        )
        self.assertEqual(ran.returncode, 0, f"{command}\n{ran.stdout}{ran.stderr}")
        return ran.stdout
