"""Baseline: focusing belief propagation (Baldassi et al., PNAS 2016), in the form of AMP.

y replicas of the problem are each coupled, with the strength γ, to one central vector. In the symmetric state they
all pass the same messages, so one AMP serves. With its field B and t = tanh γ, the other y − 1 replicas add a field:

    m = tanh(B + atanh(t · tanh((y − 1) · atanh(t · tanh B))))
"""

import math
from dataclasses import dataclass

import numpy as np

from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.amp import starting_fields
from binperc.solvers.message_passing.choice import needs_remedies
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.own_labels import OwnLabels
from binperc.solvers.run import Run, Solver, Stop
from binperc.solvers.solution import Status
from binperc.support import checks
from binperc.support.arrays import Floats

_AIM = Aim(caution=0.3)  # without it the square wave's reach is less by 0.04
_DAMPING = 0.8  # of g; undamped, the messages diverge
# A fixed random field, of this deviation. The coupling only amplifies fields, and a narrow or an even set gives next to
# none at m = 0, so that easy instances would fail.
_NUDGE = 0.1
_STRONGEST_COUPLING = 15.0  # tanh γ must stay below 1
_CHECKS = 64  # of all rows, in a whole schedule, so that a failed run has its best weights to report


@dataclass(frozen=True, kw_only=True)
class FocusingAMP(Solver):
    """AMP on coupled replicas, which draws it towards wide regions of solutions. It works in float, with no repair.

    The schedule fills the budget. When a share u of that is used, there are `replicas`/(1 − u) replicas, and their
    coupling is `coupling`·u.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.FocusingAMP(), max_iterations=200).solved
    True
    """

    replicas: float = 3.0
    coupling: float = 2.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "replicas", checks.real("replicas", self.replicas, low=1, high=1e6))
        object.__setattr__(self, "coupling", checks.real("coupling", self.coupling, low=0, high=_STRONGEST_COUPLING))

    def search(self, run: Run) -> None:
        passes = run.operator.float_passes(1, split=needs_remedies(run, "auto"))
        iteration = Iteration(run.instance, passes, OwnLabels(run.instance, run.operator.properties), _DAMPING)
        sites, fields, run.precision = run.sites, starting_fields(run), passes.precision
        beliefs, nudge = sites.believe(fields, fields, 0.0), _NUDGE * run.random.normal(size=run.instance.n)
        for step in range(run.budget):
            run.clock.check()
            cavity, used = sites.fields(iteration.step(beliefs.means, beliefs.squares, _AIM)) + nudge, step / run.budget
            from_the_others = focusing_field(cavity, self.replicas / (1 - used), self.coupling * used)
            beliefs = sites.believe(cavity, from_the_others, 1.0)
            if not math.isfinite(beliefs.variance):
                raise Stop(Status.DIVERGED)
            run.count_iteration(beliefs.magnetizations)
            check = run.offer if (step + 1) % math.ceil(run.budget / _CHECKS) else run.checkpoint
            check(sites.decide(beliefs.fields).weights)


def focusing_field(fields: Floats, replicas: float, coupling: float) -> Floats:
    """What the other replicas say of each weight, through the centre, if each has these fields from its rows."""
    t = math.tanh(coupling)
    at_the_centre = (replicas - 1) * np.arctanh(t * np.tanh(fields))
    added: Floats = np.arctanh(t * np.tanh(at_the_centre))
    return added
