"""Every `python` and `console` block of the manual runs. A page's blocks share a folder and their variables.

Output shown under a command must appear in what it prints. `sh` blocks install things or take long, and don't run.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest

import binperc as bp
from binperc.cli.main import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW_PAGES = ("sweeps.md", "tutorial.md", "hardness.md", "analysis.md", "studies.md")
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] if page.name in SLOW_PAGES else [])
        for page in PAGES
        if BLOCK.search(page.read_text("utf-8"))
    ],
)
def test_examples(page, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    variables = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
            continue
        for example in code.split("$ ")[1:]:
            command, *shown = example.splitlines()
            assert main(shlex.split(command, comments=True)[1:]) == 0, command
            printed = " ".join(capsys.readouterr().out.split())
            for line in shown:
                assert " ".join(line.removesuffix("…").split()) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for file, anchor in re.findall(r"\]\(([\w./]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / file if file else page).read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_names_everything_public():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    commands = [f"binperc {command.callback.__name__}" for command in app.registered_commands]
    assert [name for name in [*bp.__all__, *commands] if not re.search(rf"`{name}\b", text)] == []
    assert all(getattr(bp, name).__doc__ for name in bp.__all__)
