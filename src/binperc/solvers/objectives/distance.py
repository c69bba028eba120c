"""The least distance ξ: with a blur in the channel, a violation costs the square of its distance."""

import math

import numpy as np

from binperc.model.alphabet import Decision
from binperc.model.channel import Channel
from binperc.model.verifier import Verdict, field_depths
from binperc.solvers.driver import Driver
from binperc.solvers.exact.scan import Cost
from binperc.solvers.local_search.repair import repair
from binperc.solvers.local_search.tabu import FlipRules, Tabu
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.cooling import CAUTIOUS
from binperc.solvers.objectives.scored import ScoredObjective, Trials
from binperc.solvers.run import Run

# In units of a typical field's square. The best depends on the activation and on α, and none is best near ξ = 0.
_BLURS = 0.05, 0.015, 0.004, 0.15
# The flips' score is ξ² itself. With no penalties to drive it on, the search needs longer bans to leave a minimum.
_DOWN_THE_DISTANCE = FlipRules(trust=0.0, cushion=0.0, penalty_gain=0.0, longest_ban=10, counts_distance=True)


class LeastDistance(ScoredObjective):
    name, cost = "distance", Cost.DISTANCE

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return verdict.distance, verdict.violations

    def optimise(self, driver: Driver) -> None:
        aims = [Aim(Channel(blur=blur * driver.run.typical_field**2)) for blur in _BLURS]
        Trials(driver, _shorten).compare([*aims, CAUTIOUS])


def _shorten(run: Run, decision: Decision, flips: int) -> float:
    """Flip down the sum of the squared distances, and on through its local minima. Returns the least ξ."""
    repair(run, decision, flips)  # it is better at the last step to ξ = 0, and gives up soon if that is far
    tabu = Tabu(run, decision, flips, _DOWN_THE_DISTANCE, minds_gaps=True)
    prices = (tabu.flip_size / tabu.flip_size.max()) ** 2  # from each row's own flips to one unit for all
    best = tabu.batch(prices=prices)
    while tabu.may_go_on and best.cost > 0:
        best = min(best, tabu.batch(prices=prices), key=lambda batch: batch.cost)
    tabu.finish(best)
    return float(np.linalg.norm(field_depths(run.instance, best.sums).clip(max=0))) / math.sqrt(run.instance.n)
