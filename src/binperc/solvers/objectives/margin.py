"""The largest margin: the cooling aims at shrunk sets, and the repair asks for a little more each time."""

import math

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.alphabet import Decision
from binperc.model.verifier import Verdict, field_depths
from binperc.solvers.driver import Driver
from binperc.solvers.exact.scan import Cost
from binperc.solvers.local_search.tabu import FlipRules, Tabu
from binperc.solvers.message_passing.amp import starting_fields
from binperc.solvers.message_passing.cooling import CAUTIOUS
from binperc.solvers.objectives.scored import ScoredObjective, Trials
from binperc.solvers.run import Run

_BRACKETING_TRIALS = 6
_FIRST_STRIDE = 0.5  # of a typical field; it doubles until an aim is missed
_AMBITION = 0.5  # typical flips by which a long schedule aims beyond the best margin so far
_STEP = 0.02  # typical flips by which each new margin of the repair must beat the last
_PATIENCE = 4000  # flips without a better one


class LargestMargin(ScoredObjective):
    name, cost, ends_when_solved = "margin", Cost.LACK_OF_MARGIN, False

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return -verdict.margin, verdict.violations

    def optimise(self, driver: Driver) -> None:
        """Trials bracket the margin to aim for. It need not be exact: the repair climbs from where a schedule ends."""
        run, trials = driver.run, Trials(driver, lambda *arguments: -_widen(*arguments))
        activation, scale = run.instance.activation, run.operator.properties.scale

        def best_margin() -> float:
            return 0.0 if run.best is None else run.best.verdict.margin

        if run.start is not None:
            trials.score(CAUTIOUS._replace(margin=best_margin()), fields=starting_fields(run))
        missed = min(allowed_set(activation, int(label)).depth_range[1] for label in set(run.instance.labels))
        margin, stride = max(best_margin(), 0.0), _FIRST_STRIDE * run.typical_field
        for _ in range(_BRACKETING_TRIALS):
            if not run.left:
                return
            if -trials.score(CAUTIOUS._replace(margin=margin)) < margin:
                missed = margin
            if missed < best_margin():  # that miss was bad luck
                missed = math.inf
            margin, stride = min(best_margin() + stride, (best_margin() + missed) / 2), 2 * stride
        ambition = _AMBITION * run.alphabet.spacing * scale / math.sqrt(run.instance.n)
        trials.spend_the_rest(lambda: CAUTIOUS._replace(margin=best_margin() + ambition))


def _widen(run: Run, decision: Decision, flips: int) -> float:
    """Ask every row for a little more than the margin so far, again and again. Returns the margin reached."""
    tabu = Tabu(run, decision, flips, FlipRules(), minds_gaps=True)
    best, margin = None, float(field_depths(run.instance, tabu.sums).min())
    step = _STEP * float(np.median(tabu.flip_size)) / math.sqrt(run.instance.n)
    last_progress = 0
    while tabu.may_go_on and tabu.step - last_progress < _PATIENCE:
        batch = tabu.batch(margin=margin + step)
        if (reached := float(field_depths(run.instance, batch.sums).min())) > margin:
            best, margin, last_progress = batch, reached, tabu.step
    tabu.finish(best)
    return margin
