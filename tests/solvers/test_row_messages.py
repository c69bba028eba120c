import numpy as np
import pytest
from binperc.solvers.candidates import Goal

import binperc as bp
from binperc.model.channel import Channel
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.iteration import Iterations
from binperc.solvers.run import Run
from binperc.support.threads import Threads


@pytest.mark.parametrize(("precision", "tolerance"), [("float", 1e-9), ("int8", 0.06)])
def test_row_messages_are_those_of_the_equations(precision, tolerance):
    random, n, p = np.random.default_rng(0), 200, 301
    patterns, offsets = 2 * random.normal(size=(p, n)).clip(-3.5, 3.5), random.normal(size=p)
    instance = bp.Instance(patterns=patterns, labels=np.ones(p), offsets=offsets, activation="sign")
    aim, previous_g = Aim(Channel(floor=0.1, ceiling=0.9, blur=0.3)), 0.0
    with Threads(1, 0) as threads:
        run = Run(instance, threads, goal=Goal("any", lambda _: (0,), ends_when_solved=False), seed=0, budget=2)
        iteration = Iterations(run, precision).first_choice
        for m in random.uniform(-0.9, 0.9, size=(2, n)):
            iteration.cavity_fields(m, aim)
            rows = iteration.row_messages()
            variance = patterns**2 @ (1 - m * m) / n
            assert rows.variance.mean() == pytest.approx(variance.mean(), abs=tolerance)
            assert rows.mean == pytest.approx(instance.fields(m) - rows.variance * previous_g, abs=tolerance)
            exact = aim.channel.kernel(aim.working_set(instance.activation, 1, 0), rows.mean, np.sqrt(rows.variance))
            assert rows.g == pytest.approx(exact.slope, abs=tolerance / 10)
            assert rows.g_slope == pytest.approx(exact.curvature, abs=tolerance / 2)
            previous_g = rows.g
