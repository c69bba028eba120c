"""Saved certificates, and the command."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.reports.certified import certified_region
from binperc.reports.papers.grids import Grids

SAVED = Path(__file__).parent / "format-1"


def saved(claim):
    return json.loads((SAVED / f"{claim}.json").read_text("utf-8"))


def edited(name, /, witness=None, **changes):
    fields = saved(name) | changes
    Path("c.json").write_text(json.dumps(fields | {"witness": fields["witness"] | (witness or {})}))
    return "c.json"


def test_released_certificates_check_without_theory_or_search():
    code = (
        "import sys, binperc\n"
        "print(*sorted(binperc.check_certificate(path).claim for path in sys.argv[1:]))\n"
        "assert not [name for name in sys.modules if name.startswith(('binperc.theory', 'binperc.certificates.guess'))]"
    )
    files = sorted(SAVED.iterdir())
    done = subprocess.run([sys.executable, "-c", code, *files], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [file.stem for file in files]
    assert len(files) == 5


def test_the_command_saves_what_it_checks(capsys):
    assert main(["certify", "steps:-0.3,0.9,1.1", "--claim", "overlap_gap", "--out", "c.json", "--json"]) == 0
    fields = json.loads(capsys.readouterr().out)
    assert fields == json.loads(Path("c.json").read_text("utf-8"))
    assert fields["witness"]["clones"] == bp.overlap_gap("steps:-0.3,0.9,1.1", method="annealed").clones
    assert main(["certify", "--check", "c.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"proved": True} | fields
    assert main(["certify", "--check", "c.json"]) == 0
    assert fields["statement"] in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    "changes",
    [
        {"high": "0.0892"},
        {"activation": "square-wave:0.11"},
        {"statement": "Solutions are hard to find."},
        {"witness": {"clones": 15}},
        {"witness": {"window": "0.0001"}},
    ],
)
def test_an_edited_file_exits_with_1(changes, capsys):
    assert main(["certify", "--check", edited("overlap_gap", **changes), "--json"]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["proved"] is False
    assert "does not prove" in printed.err


def test_a_file_may_leave_its_statement_out_or_come_from_windows():
    fields = saved("overlap_gap")
    statement = fields.pop("statement")
    Path("c.json").write_text(json.dumps(fields, indent=2), "utf-16", newline="\r\n")
    assert bp.check_certificate("c.json").statement == statement


@pytest.mark.parametrize(
    ("claim", "changes", "words"),
    [
        ("capacity", {"high": 0.9}, "decimal string"),
        ("capacity", {"high": "nan"}, "decimal string"),
        ("capacity", {"high": "1e999999999"}, "decimal string"),
        ("capacity", {"format": "binperc certificate 2"}, "upgrade"),
        ("capacity", {"alphabet": [0, 1]}, "unknown field 'alphabet'"),
        ("capacity", {"claim": "overlap_gap"}, "lacks clones"),
        ("capacity", {"labels": "planted"}, "unknown labels"),
        ("capacity", {"activation": 3}, "must be a spec"),
        ("capacity", {"activation": "square-wave:1.50000000000000000001"}, "not exact"),
        ("capacity", {"statement": None}, "must be text"),
        ("teacher_threshold", {"activation": "sign:0.5"}, "margin"),
        ("teacher_threshold", {"witness": {"cells": ["1"]}}, "2 numbers in each"),
        ("teacher_threshold", {"witness": {"cells": ["1 0.5"] * 501}}, "limit of 500"),
        ("teacher_threshold", {"witness": {"cells": [f"1 0.9999{k:03}" for k in range(500)]}}, "too long"),
        ("solutions_exist", {"witness": {"overlaps": ["0." + "9" * 50]}}, "too long"),
        ("overlap_gap", {"witness": {"clones": 10**12}}, "10,000"),
        ("overlap_gap", {"witness": {"overlap": "0." + "9" * 50, "window": "1e-99"}}, "too long"),
        ("overlap_gap", {"statement": "x" * 10**6}, "below 200 kB"),
    ],
)
def test_a_bad_file_or_too_much_work_is_a_clear_error(claim, changes, words):
    with pytest.raises(bp.InputError, match=words):
        bp.check_certificate(edited(claim, **changes))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "damaged"),
        ((SAVED / "capacity.json").read_bytes()[:200], "damaged"),
        (b"\x80\x81\x82", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b"[1]", "no certificate"),
        (b'{"high": "1", "high": "2"}', "twice"),
    ],
    ids=range(6),
)
def test_a_damaged_file_exits_with_2(text, words, capsys):
    Path("c.json").write_bytes(text)
    assert main(["certify", "--check", "c.json"]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sign", "--claim"),
        ("sign --check c.json", "leave out"),
        ("--check missing.json", "can't read"),
        ("sign --claim capacity --out no/c.json", "no folder"),
        ("sign --claim solutions_exist --out c.json", "can't prove"),
    ],
)
def test_the_commands_errors(arguments, words, capsys):
    assert main(["certify", *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert not Path("c.json").exists()


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "flint", None)
    monkeypatch.delitem(sys.modules, "binperc.certificates.balls")
    monkeypatch.delattr("binperc.certificates.balls")
    for call in lambda: bp.certify("sign", "capacity"), lambda: bp.check_certificate(SAVED / "capacity.json"):
        with pytest.raises(bp.InputError, match=r"pip install 'binperc\[certify\]'"):
            call()


def test_the_certified_region_is_saved_with_all_its_digits():
    *pictures, table = certified_region(Grids(most_points=1)).save(Path(), "certified")
    assert [picture.suffix for picture in pictures if picture.stat().st_size] == [".png", ".pdf"]
    bounds = pd.read_csv(table, dtype=str).query("clones == '14'")
    assert bounds["bound"].tolist() == [str(bp.certify("square-wave:0.02", "overlap_gap", clones=14).high)]
