import numpy as np
import pytest
from matplotlib.figure import Figure

import binperc as bp


def legend(axes):
    return " ".join(" ".join(axes.get_legend_handles_labels()[1]).split())


def stability(spec, **options):
    return bp.stability(spec, n=100, **{"samples": 3, "solvers": "online", "workers": 0} | options)


def test_every_pair_is_drawn_once_in_its_own_panel():
    solvers = [bp.RAMP(rate=0.01), bp.RAMP(rate=0.1)]
    pairs = stability("sign", alpha=[0.2, 0.75], correlation=[1, 0.9999, 0.5], solvers=solvers)
    for axes, (_, rows) in zip(bp.plot_stability(pairs).axes, pairs.groupby("alpha"), strict=True):
        drawn = [(*xy, line.get_marker()) for line in axes.lines if line.get_alpha() for xy in line.get_xydata()]
        expected = zip(1 - rows["correlation"], rows["overlap"], np.where(rows["solved"], ".", "x"), strict=True)
        assert sorted(drawn) == sorted(expected)
        assert ("a run failed" in legend(axes)) == (not rows["solved"].all())
    assert "forbids no overlap" in legend(bp.plot_stability(pairs[pairs["alpha"] == 0.2]).axes[0])


def test_forbidden_overlaps_are_a_band():
    axes = bp.plot_stability(stability("square-wave:1", alpha=0.7, correlation=0.9)).axes[0]
    (band,) = (lines for lines in axes.collections if "no two solutions" in lines.get_label())
    assert band.get_segments()[0].ravel() == pytest.approx([0.1, 0.904, 0.1, 1], abs=1e-3)


def test_theory_that_is_missing_is_not_called_empty():
    pairs = stability("sign", alpha=1.5, correlation=0.9)
    assert "left out: alpha = 1.5 is not below the capacity" in legend(axes := bp.plot_stability(pairs).axes[0])
    assert "forbids no" not in legend(axes)
    own = Figure().subplots()
    assert bp.plot_stability(pairs, thresholds=False, ax=own) is own.figure
    assert "forbid" not in legend(own)


def test_a_paths_picture():
    instance = bp.random_instance("square-wave:1", n=100, alpha=0.3)
    first, second = bp.sample_solutions(instance, count=2)
    path = bp.find_path(instance, first, second)
    axes = bp.plot_path(path).axes[0]
    assert [line.get_ydata().tolist() for line in axes.lines] == [
        path.violations.tolist(),
        path.random_violations.tolist(),
    ]
    assert f"barrier {path.barrier}, an upper bound" in legend(axes)
    assert "connect" not in legend(axes)
    assert "connect" in legend(bp.plot_path(bp.find_path(instance, first, first), ax=Figure().subplots()).axes[0])


def test_other_things_are_refused():
    runs = bp.sweep("sign", n=20, alpha=0.2, samples=1, workers=0)
    with pytest.raises(bp.InputError, match="table that stability returns"):
        bp.plot_stability(runs)
    with pytest.raises(bp.InputError, match="what find_path returns"):
        bp.plot_path(runs)
