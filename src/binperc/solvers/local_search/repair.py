"""What follows a cooling in a search for a solution: flips that mend the last few rows."""

from binperc.model.alphabet import Decision
from binperc.model.instance import Instance
from binperc.solvers.local_search.tabu import Apart, FlipRules, Tabu
from binperc.solvers.run import Run

# A search gives up after so many flips a weight without progress, over the square of the rows that are still violated:
# success grows rarer about that fast. It counts in weights because the larger N is, the dearer is the next cooling.
_PATIENCE, _PATIENCE_IN_HASTE, _FEWEST_WEIGHTS_COUNTED = 50, 2, 2000
_LEAST_PATIENCE = 2000  # flips; unless it is in haste, or hopeless
_HOPELESS_ROWS, _HOPELESS_SHARE = 24, 0.03  # so many rows, and this share of all on top
_TO_SATISFY = FlipRules(horizon=0.6)  # it succeeds as often as with a wider one, and sooner


def repair(run: Run, decision: Decision, flips: int, apart: Apart | None = None, *, hasty: bool = False) -> float:
    """Returns the fewest violated rows. Be `hasty` if another cooling will follow a failure."""
    tabu = Tabu(run, decision, flips, _TO_SATISFY, apart=apart)
    best, last_progress, stalled_for = tabu.batch(), 0, 0
    while tabu.may_go_on and best.cost > 0 and stalled_for <= _patience(run.instance, best.cost, hasty):
        began = tabu.step
        if (batch := tabu.batch()).cost < best.cost:
            best, last_progress = batch, began
        stalled_for = began - last_progress
    tabu.finish(best)
    return best.cost


def _patience(instance: Instance, violations: float, hasty: bool) -> float:
    if violations >= _HOPELESS_ROWS + _HOPELESS_SHARE * instance.p:
        return 0
    unit = max(instance.n, _FEWEST_WEIGHTS_COUNTED) / violations**2
    return _PATIENCE_IN_HASTE * unit if hasty else max(_PATIENCE * unit, _LEAST_PATIENCE)
