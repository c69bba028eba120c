"""The fewest violated rows: with a floor in the channel, a row can be given up at a fixed price."""

import math

import numpy as np

from binperc.model.alphabet import Decision
from binperc.model.channel import Channel
from binperc.model.verifier import Verdict, field_depths
from binperc.operators.columns import TIE
from binperc.solvers.driver import Driver
from binperc.solvers.exact.scan import Cost
from binperc.solvers.local_search.tabu import FlipRules, Tabu
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.cooling import CAUTIOUS
from binperc.solvers.objectives.scored import ScoredObjective, Trials
from binperc.solvers.run import Run
from binperc.support.arrays import Floats

# The best floor depends on the activation and on α. None is best wherever a solution is within reach.
_FLOORS = 0.15, 0.3, 0.03
_CAUTION = 0.1  # more gives up rows that could just be held
_HANDICAP = 0.5  # typical flips; a row counts as this much further off for each batch that left it violated


class FewestErrors(ScoredObjective):
    name, cost = "errors", Cost.ERRORS

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return verdict.violations, verdict.distance

    def optimise(self, driver: Driver) -> None:
        aims = [Aim(Channel(floor=floor), caution=_CAUTION) for floor in _FLOORS]
        Trials(driver, _win_rows_back).compare([*aims, CAUTIOUS])


def _win_rows_back(run: Run, decision: Decision, flips: int) -> int:
    """Give up the rows furthest off, one fewer than were ever lost, and repair the rest. Returns the fewest lost."""
    tabu = Tabu(run, decision, flips, FlipRules(), minds_gaps=True)

    def outside(sums: Floats) -> Floats:
        return TIE - field_depths(run.instance, sums) * math.sqrt(run.instance.n) / tabu.flip_size

    best, fewest = None, int(np.count_nonzero(outside(tabu.sums) > 0))
    handicaps = np.where(tabu.stuck_rows, np.inf, 0.0)
    while tabu.may_go_on and fewest > 0:
        distances, prices = outside(tabu.sums), np.ones(run.instance.p)
        lost = np.flatnonzero(distances > 0)
        prices[lost[np.argsort(-(distances + handicaps)[lost], kind="stable")[: fewest - 1]]] = 0.0
        batch = tabu.batch(prices=prices, enough=fewest - 1)
        is_lost = outside(batch.sums) > 0
        if (count := int(np.count_nonzero(is_lost))) < fewest:
            best, fewest = batch, count
        else:
            handicaps[is_lost & (prices > 0)] += _HANDICAP
    tabu.finish(best)
    return fewest
