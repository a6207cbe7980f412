"""The manual's code, the notebook and a Rust crate of one's own all work."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import BUILT, ROOT, call

PAGE = (ROOT / "docs/python.md").read_text()


def blocks(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/python.md", "docs/python-agents.md", "docs/watching.md"])
def test_the_code_of_a_page_runs(name):
    code = "\n".join(own for own in blocks("python", (ROOT / name).read_text()) if "import mine" not in own)
    Path("page.py").write_text(code + "\nprint('ran')")
    assert "spinney" in code and call(sys.executable, "page.py").endswith("ran\n")


def test_every_link_of_the_manual_leads_somewhere():
    def prose(page):
        return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^) ]+)\)", prose(page))]
    assert len(links) > 100
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {link}"


def test_the_tutorial_can_be_followed():
    page = (ROOT / "docs/tutorial.md").read_text()
    Path("gossip.py").write_text(*blocks("python", page))
    commands = [shlex.split(line)[1:] for block in blocks("sh", page) for line in block.splitlines()]
    printed = [call(sys.executable, *command) for command in commands]
    assert re.search(r"know\s+120", printed[0]) and "tell" in printed[-1]
    assert all(Path(name).exists() for name in ["gossip.gif", "many.html", "crowds/summary.csv"])


def test_the_notebook_runs_and_shows_things():
    notebook = nbformat.read(ROOT / "python/examples/tour.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("text/html" in own for own in shown) >= 3


def test_a_rust_model_becomes_importable():
    (manifest,), (export,) = blocks("toml"), blocks("rust")
    (use,) = (own for own in blocks("python") if "import mine" in own)
    model = (ROOT / "examples/best_pig.rs").read_text().split("fn main")[0].replace("BestPig", "Mine")
    profile = re.search(r"\[profile\.dev\].*?(?=# There is no LTO)", (ROOT / "Cargo.toml").read_text(), re.DOTALL)[0]
    manifest = manifest.replace("../spinney", ROOT.as_posix()) + 'serde = { version = "1", features = ["derive"] }\n'
    Path("src").mkdir()
    Path("src/lib.rs").write_text(
        model.replace('"best_pig"', '"mine"').replace("'best_pig'", "'mine'").replace("= 100,", "= 9,") + export
    )
    Path("Cargo.toml").write_text(f'[package]\nname = "mine"\nedition = "2024"\n{manifest}{profile}')
    shutil.copy(ROOT / "Cargo.lock", ".")
    call(
        Path(sys.executable).with_name("maturin"), "build", "--offline", "--target-dir", BUILT.parent, "--out", "wheels"
    )
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", ".", *Path("wheels").iterdir())
    assert "best play" in call(sys.executable, "-c", use).lower()
