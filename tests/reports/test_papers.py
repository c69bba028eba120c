import dataclasses
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import binperc as bp
from binperc.cli.main import main
from binperc.reports.papers import claims, claims_lifting, phase_diagrams, scaling_figure, threshold_figures
from binperc.reports.papers.claim import Claim, ClaimVerdict, decided
from binperc.reports.papers.claims import ALL_CLAIMS
from binperc.reports.papers.grids import Grids
from binperc.reports.papers.simulated_figures import rate_searches
from binperc.reports.papers.simulator import Simulator
from binperc.reports.papers.wave_and_wedge import wave_gap
from binperc.reports.reproduce import FIGURES_AND_TABLES

AGREES, DIFFERS, UNDECIDED = ClaimVerdict.AGREES, ClaimVerdict.DIFFERS, ClaimVerdict.UNDECIDED
DIFFERENT = {
    *(f"Benedetti et al., eq. {number}" for number in ("20", "133", "136", "139", "39 to 43", "156")),
    *(f"Stojnic, arXiv {number}" for number in ("2511.01037", "2601.10628", "2604.19712")),
}
DIFFERENT_STATEMENTS = ("more clones give a higher", "g2 = Σ", "if g1 = 0")
DRAFT = Grids(most_points=2)


def claim_that(words):
    (claim,) = (claim for claim in ALL_CLAIMS if words in claim.statement)
    return claim


def sized(*, full=True, samples=None):
    """For what needs the sizes, but no runs."""
    return Simulator(None, None, full, samples, None)


def expected_verdict(claim):
    if claim.runs_of:
        return UNDECIDED
    return DIFFERS if claim.source in DIFFERENT or claim.statement.startswith(DIFFERENT_STATEMENTS) else AGREES


@pytest.mark.parametrize("claim", ALL_CLAIMS, ids=lambda claim: claim.source)
def test_each_claim_has_its_documented_verdict(claim, tiny_simulator, quick_limit):
    found = claim.judge(tiny_simulator)
    assert found.verdict is expected_verdict(claim), found.evidence
    if claim.runs_of:
        assert found.evidence.startswith("N = 60, 2 samples: reduced from the paper's")


def test_the_gallerys_table_has_those_verdicts():
    table = pd.read_csv(Path(__file__).parents[2] / "docs/results/claims.csv")
    assert table[["source", "claim", "verdict"]].to_numpy().tolist() == [
        [claim.source, claim.statement, expected_verdict(claim)] for claim in ALL_CLAIMS
    ]


@pytest.mark.parametrize(("holds", "verdict"), [(True, AGREES), (False, DIFFERS)])
@pytest.mark.parametrize(("figure", "papers_samples"), [("fig5", 80), ("fig8", 20)])
def test_only_runs_of_the_papers_size_decide(figure, papers_samples, holds, verdict):
    claim = Claim("", "", "", lambda _: decided("what was seen", holds=holds), figure)
    for reduced in sized(full=False), sized(full=False, samples=1000), sized(samples=papers_samples - 1):
        found = claim.judge(reduced)
        assert found.verdict is UNDECIDED
        assert found.evidence.endswith(f"what was seen. At this size it {verdict}")
    for enough in sized(), sized(samples=papers_samples), sized(samples=1000):
        assert claim.judge(enough).verdict is verdict
        assert "reduced" not in claim.judge(enough).evidence


@pytest.mark.parametrize(
    ("name", "words", "change"),
    [
        ("capacity", "level 2 gives", {"value": 0.833079}),
        ("ground_state", "level 2 gives", {"exponents": ()}),
        ("lifted_capacity", "level 3 changes", {"stability": 1.1}),
        ("lifted_capacity", "the spherical capacity", {"value": 2.001}),
    ],
)
def test_a_lifting_claim_notices_a_wrong_theory(monkeypatch, name, words, change):
    true = getattr(claims_lifting, name)
    monkeypatch.setattr(
        claims_lifting, name, lambda *args, **options: dataclasses.replace(true(*args, **options), **change)
    )
    assert claim_that(words).judge(sized()).verdict is DIFFERS


@dataclasses.dataclass(frozen=True)
class World:
    """Laws for made-up runs of the paper's size. By default they are what the paper says."""

    edge_at_1_5: float = 1.0  # α_alg, as a share of the gap
    edge_at_smaller_delta: float = 0.8
    diverges: bool = True  # or else log T is level, and then jumps
    exponent: float = 1.0  # T ∝ r^−exponent
    amp_needs: float = 1.0  # times the recovery threshold

    def simulator(self):
        world = self

        class MadeUp(Simulator):
            def run(self, name, runs):
                outcome = world.recovery if name == "fig8" else world.rate_search
                return pd.DataFrame(dataclasses.asdict(task) | outcome(task) for task, _ in runs)

        return MadeUp(None, None, True, None, None)

    def rate_search(self, task):
        delta = bp.activation(task.activation).delta
        edge = wave_gap(delta, None, "rs").value * (self.edge_at_1_5 if delta == 1.5 else self.edge_at_smaller_delta)
        left = max(1 - task.alpha / edge, 1e-9)
        typical = 2 / left if self.diverges or left < 0.2 else 3 if left > 0.3 else 8
        log_time, most = typical + 0.2 * ndtri((task.seed + 0.5) / 80), 9.5
        time, solved = np.exp(min(log_time, most)), log_time < most
        spent = {"iterations": time, "rate_iterations": time, "rate": time ** (-1 / self.exponent)}
        return spent | {"solved": solved, "violations": int(not solved)}

    def recovery(self, task):
        return {"teacher_overlap": float(task.alpha > self.amp_needs * 3.36)}  # the threshold at γ = 0.7


@pytest.mark.parametrize(
    ("world", "verdicts"),
    [
        (World(), [AGREES] * 5),
        (World(edge_at_1_5=0.9, edge_at_smaller_delta=1.1, exponent=2, amp_needs=1.5), [AGREES] + [DIFFERS] * 4),
        (World(diverges=False, amp_needs=0.7), [DIFFERS, UNDECIDED, UNDECIDED, AGREES, DIFFERS]),
    ],
)
def test_runs_of_the_papers_size_decide_each_simulated_claim(world, verdicts, quick_limit):
    simulator = world.simulator()
    found = [claim.judge(simulator) for claim in ALL_CLAIMS if claim.runs_of]
    assert [one.verdict for one in found] == verdicts, found


def test_another_n_is_run_and_named():
    simulator = dataclasses.replace(sized(), n=300)
    assert {task.n for task, _ in simulator.plan("fig8", "sign", alpha=1)} == {300}
    assert simulator.caption("fig8") == "N = 300, 20 samples: reduced from the paper's N = 5000, 20 samples"


@pytest.mark.parametrize("name", [*(name for name in FIGURES_AND_TABLES if name.startswith("fig")), "reach", "lifting"])
def test_each_figure_is_drawn(name, tiny_simulator, quick_limit):
    figure = FIGURES_AND_TABLES[name](Grids(most_points=1) if name in ("reach", "lifting") else DRAFT, tiny_simulator)
    drawn = figure.points[np.isfinite(figure.points["y"])]
    assert set(drawn["panel"]) == {panel.name for panel in figure.panels}
    assert figure.save_picture(Path("draft.png")).stat().st_size > 0
    if name in ("fig5", "fig8", "reach"):
        assert "N = 60, 2 samples" in figure.title
        assert "reduced" in figure.title
    if name == "reach":
        limit = drawn.query("series == 'algorithmic limit (conjecture)'")
        assert limit["y"].tolist() == [0.8 * bp.capacity(bp.SquareWave(delta)) for delta in limit["x"]] != []


@pytest.mark.parametrize("name", ["phases-square-wave", "phases-symmetric"])
def test_each_phase_diagram_is_saved_with_its_numbers(name, tiny_simulator, quick_limit, monkeypatch):
    monkeypatch.setitem(phase_diagrams.POINTS, name.removeprefix("phases-"), [1.0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # so few runs may not bracket a half
        *pictures, table, halves = FIGURES_AND_TABLES[name](DRAFT, tiny_simulator).save(Path(), name)
    assert all(picture.stat().st_size > 0 for picture in pictures)
    assert pd.read_csv(table)["value"].count() == 3
    assert pd.read_csv(halves)["activation"].tolist() == quick_limit


def test_the_collapse_is_saved_with_its_fit(tiny_simulator, monkeypatch):
    monkeypatch.setattr(scaling_figure, "_ITERATIONS", 10)
    *pictures, points, fit = FIGURES_AND_TABLES["collapse"](DRAFT, tiny_simulator).save(Path(), "collapse")
    assert all(picture.stat().st_size > 0 for picture in pictures)
    assert set(pd.read_csv(points)["n"]) == {7, 15, 30, 60}
    assert pd.read_csv(fit)["supported"].tolist() == [False]  # with two seeds


def test_figure_5_runs_the_papers_algorithm_once(tiny_simulator):
    assert set(rate_searches(tiny_simulator).runs["precision"]) == {"float"}
    assert rate_searches(tiny_simulator) is rate_searches(tiny_simulator)


def test_a_figure_holds_the_librarys_numbers():
    points = threshold_figures.fig13(DRAFT).points.query("series == 'whole m'").set_index("x")["y"]
    assert points.index.tolist() == [2, 10]
    assert points[2] == bp.overlap_gap("square-wave:1.5", clones=2).complexity


def test_the_command_prints_json(monkeypatch, capsys, tiny_simulator):
    lifting = FIGURES_AND_TABLES["lifting"]
    monkeypatch.setitem(FIGURES_AND_TABLES, "lifting", lambda *_: lifting(Grids(most_points=1), None))
    monkeypatch.setitem(FIGURES_AND_TABLES, "fig3", lambda *_: 1 / 0)
    monkeypatch.setattr(claims, "ALL_CLAIMS", [claim_that("the annealed capacity"), claim_that("AMP finds")])
    assert main(["reproduce", "fig3", "claims", "lifting", "--json", "--workers", "0"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert list(printed["failed"]) == ["fig3"]
    assert [row["verdict"] for row in printed["claims"]] == ["agrees", "undecided"]
    assert printed["lifting"][-1]["alpha"] == pytest.approx(0.784215, abs=1e-6)
    assert [Path(path).name for path in printed["saved"]["lifting"]] == ["lifting.png", "lifting.pdf", "lifting.csv"]
    assert pd.read_csv(printed["saved"]["claims"][0])["verdict"].tolist() == ["agrees", "undecided"]


def test_a_claim_that_cant_be_computed_fails_the_command(monkeypatch, capsys):
    monkeypatch.setattr(claims, "ALL_CLAIMS", [Claim("", "", "", lambda: bp.capacity("no such thing"), None)])
    assert main(["reproduce", "claims", "--workers", "0"]) == 1
    assert "1 not computed" in capsys.readouterr().out
