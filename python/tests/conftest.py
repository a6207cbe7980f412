"""What the tests share. `BUILT` is the folder with the Rust binary and its examples."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import spinney

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("BUILT", ROOT / "target/debug")).resolve()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(*command):
    ran = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def rust(program, arguments):
    """The JSON that a Rust program prints."""
    return json.loads(call(BUILT / program, *arguments.split(), "--json"))


def lists(table):
    return {name: column.tolist() for name, column in table.items()}


def sketch(build, **options):
    """The model that `build` lays out."""
    return type("Sketch", (spinney.Model,), {"build": lambda _, plan: build(plan)}, **({"rounds": 1} | options))
