import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.reports import reproduce


@pytest.fixture
def run(capsys):
    def run(arguments, status=0):
        assert main(arguments.split()) == status
        return capsys.readouterr()

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_generate_solve_verify(run):
    run("generate square-wave:1.5 --n 201 --alpha 0.5 --out a.npz")
    solved = strict(run("solve a.npz --out w.txt --json").out)
    assert (solved["solved"], solved["violations"]) == (True, 0)
    assert set(Path("w.txt").read_text().split("\n")) == {"1", "-1", ""}
    run("convert a.npz a.csv")
    assert "verified" in run("verify a.csv w.txt").out
    assert strict(run("verify a.npz w.txt --activation sign --json", 1).out)["violations"] > 0
    assert "try the default solver" in run("solve a.npz --solver ramp:rate=1e-4 --max-iterations 2", 1).out


def test_count(run):
    run("generate sign --n 15 --alpha 0.5 --out a.npz")
    found = strict(run("count a.npz --list all.txt --overlaps --json").out)
    assert found["count"] == len(Path("all.txt").read_text().splitlines()) > 1
    assert sum(row["pairs"] for row in found["overlaps"]) == found["count"] * (found["count"] - 1) // 2


def test_thresholds(run, quick_limit):
    printed = run("thresholds sign:0.5 --level 3").out
    assert "0.455665" in printed
    assert "no teacher is defined" in printed
    rows = strict(run("thresholds reversed-wedge:1.1774100225154747 --level 2 --clones 2 --json").out)["thresholds"]
    recovery = next(row for row in rows if row["key"] == "recovery_threshold")
    assert recovery["value"] is None
    assert "infinite" in recovery["reason"]


def test_a_scan(run):
    run("thresholds square-wave --scan delta=0.1,1.5 --only capacity,recovery_threshold --out scan")
    table = pd.read_csv("scan/thresholds.csv").pivot(index="parameter", columns="key", values="value")
    assert table["capacity"].tolist() == pytest.approx([1, 0.997335], abs=1e-6)
    assert table["recovery_threshold"].isna().tolist() == [True, False]
    assert Path("scan/phase-diagram.png").stat().st_size > 10_000


def test_a_scan_of_an_edge(run):
    run("thresholds steps:-1,0,2 --scan edge3=1 --only capacity")
    assert pd.read_csv("scan/thresholds.csv")["value"].item() == pytest.approx(bp.capacity("reversed-wedge:1").value)


def test_sweep_plot_convert(run):
    run("sweep sign --n 61 --alpha 0.2:1.4:0.4 --samples 5 --max-iterations 20 --workers 0 --solver sa --solver sbpi")
    assert "alpha_half" in run("plot runs.db --out a.png --no-thresholds").out
    assert "supported" in run("plot runs.db --kind time --no-thresholds").out
    run("convert runs.db runs.csv")
    assert len(pd.read_csv("runs.csv").query("n == 61")) == 40


def test_users_text_stays_text(run):
    name = r"=$\frac$'); DROP TABLE runs;--"
    runs = bp.sweep("sign", n=21, alpha=0.3, samples=2, solvers={name: bp.Cooling()}, store="runs.db", workers=0)
    run("convert runs.db runs.csv")
    assert set(pd.read_csv("runs.csv")["solver"]) == {f"'{name}"}
    figure = bp.plot_runs(runs, "a.png", thresholds=False)
    assert figure.axes[0].get_legend().get_texts()[0].get_text().startswith(name)


@pytest.mark.parametrize(("spec", "skipped"), [("sign:0.5", "no teacher"), ("square-wave:0.7", "huge")])
def test_a_study_skips_what_cant_run(run, quick_limit, spec, skipped):
    printed = run(f"study {spec} --n 101 --samples 2 --max-iterations 30 --workers 0").out
    assert skipped in printed.partition("planted runs skipped")[2]
    assert pd.read_csv("study/runs.csv")["solver"].nunique() == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("study sqare-wave:1.5", "did you mean 'square-wave'"),
        ("study sign --n 0", "n must be"),
        ("thresholds square-wave:-1", "greater than 0"),
        ("thresholds sign --level 99", "lower one"),
        ("thresholds sign --scan delta=1,2", "kappa"),
        ("generate sign --n 10 --alpha nan --out a.npz", "finite"),
        ("generate sign --n 9000000 --alpha 1 --out a.npz", "GB"),
        ("generate sign --n 10 --alpha 1 --out nowhere/a.npz", "no folder"),
        ("generate sign --n ten --alpha 1 --out a.npz", "--n"),
        ("generate sign --n 10 --alpha 1 --out a.xyz", ".npz"),
        ("solve missing.npz", "missing.npz"),
        ("solve .", "folder"),
        ("sweep sign --n 10 --alpha 0.5:0.1:0.1", "FIRST:LAST:STEP"),
        ("sweep sign --n 10 --alpha 0.5 --solver nowhere:f", "can't load"),
        ("plot missing.db", "missing.db"),
        ("reproduce fig1", "fig2"),
        ("sovle", "sovle"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_file(run, arguments, words):
    out, err = run(arguments, 2)
    assert (out, err.count("\n")) == ("", 1)
    assert words in err
    assert not list(Path().iterdir())


def test_an_input_is_never_overwritten(run):
    run("generate sign --n 11 --alpha 0.5 --out a.csv")
    assert "would be lost" in run("solve a.csv --out a.csv", 2).err


def test_a_failed_figure_doesnt_lose_the_others(run, monkeypatch):
    monkeypatch.setitem(reproduce.FIGURES_AND_TABLES, "fig3", lambda *_: 1 / 0)
    assert "fig3 failed" in run("reproduce fig3 fig11 --out made", 1).err
    assert {path.name for path in Path("made").glob("fig*")} == {"fig11.png", "fig11.pdf", "fig11.csv"}


def test_help_loads_nothing_heavy():
    program = "import sys; from binperc.cli.main import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "pandas", "matplotlib", "scipy"} & set(loaded)


def test_ctrl_c_stops_a_run():
    program = (
        "import binperc as bp; bp.solve(bp.random_instance('sign', n=3000, alpha=0.95), max_iterations=10**9, "
        "progress=lambda done, _: done == 5 and print(flush=True))"
    )
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with subprocess.Popen(
        [sys.executable, "-c", restore + program], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
