"""Learning a teacher from noisy labels: plain AMP, whose channel is fitted to the labels as it goes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from binperc.model.instance import fields_from_sums
from binperc.solvers.driver import Driver
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.amp import pass_messages
from binperc.solvers.message_passing.channel_fit import ChannelFit, Fit, Guess
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.objectives.one_vector import OneVectorObjective
from binperc.solvers.run import Run, Solver, Stop
from binperc.solvers.solution import Solution, Status
from binperc.support.arrays import Floats


class _Pace(NamedTuple):
    step: float  # of Newton's, in each iteration
    first_noise: float
    first_blur: float = 0.0  # in units of the fit's `blur_width`


_BRISK = _Pace(step=0.3, first_noise=0.05)  # the messages need a few iterations to follow the channel
_SLOW = _Pace(step=0.05, first_noise=0.1)  # for a fine square wave a brisk channel and the messages chase each other
_FOR_REAL_DATA = _BRISK._replace(first_blur=1.0)  # they are far from any teacher's, and a blur keeps early steps modest
_FIRST_LENGTH, _GROWTH = 150, 4  # of an attempt; most settle within 30 iterations, and some near a threshold need 100
# The relative change of m at which AMP has converged. Rounding to int8 keeps m trembling by about 0.01, but a change
# of 0.02 moves the overlap by no more than its square. A damped step is short, and needs the tighter limit.
_SETTLED = {"float": 0.002, "int8": 0.02}
_INSIGNIFICANT = 5.0  # a difference in log likelihood; to go by a smaller one would be to fit the sample's accidents
_REINFORCED_SHARE, _MOST_REINFORCED = 1 / 4, 100  # of an attempt's iterations; more gain nothing
_FEW_WRONG_WEIGHTS = 0.5  # if fewer are expected, most likely none is
_NOTHING_LEARNED = 0.7  # of the share of weights that a guess gets wrong


@dataclass(frozen=True)
class Teacher(OneVectorObjective):
    """The verifier knows no intercept, so with `fit_intercept` only the weights and magnetizations are of use."""

    fit_intercept: bool = False
    name, ends_when_solved = "teacher", False

    def pursue(self, run: Run, precision: str) -> None:
        """Ends the run with the weights, magnetizations and noises of its best attempt, even at the time limit."""
        driver = Driver(run, precision)
        attempts = _Attempts(run, ChannelFit(run.instance, run.typical_field, fit_intercept=self.fit_intercept))
        try:
            (_on_an_awkward_matrix if driver.needs_remedies else _on_independent_entries)(driver, attempts)
        finally:
            status = attempts.conclude()
        raise Stop(status)

    def explain(self, run: Run, solver: Solver, solution: Solution) -> str:
        if solution.timed_out or math.isnan(solution.noise) or solution.status is Status.DIVERGED:
            return super().explain(run, solver, solution)
        if solution.status is Status.MAX_ITERATIONS:
            return "the messages did not settle, so these estimates are rough: allow more iterations"
        assert run.fields is not None
        wrong = float(run.sites.chances_of_error(run.fields).mean())  # the share that they themselves expect
        if wrong * run.instance.n < _FEW_WRONG_WEIGHTS:
            return "the messages settled on one teacher, with hardly a weight in doubt"
        doubt = f"about {wrong:.1%} of the weights may be wrong"
        if wrong > _NOTHING_LEARNED * (1 - run.alphabet.shares.max()):
            doubt = f"about {wrong:.0%} of the weights may be wrong, so the labels say little about the noise"
        return f"the messages settled, but {doubt}: more rows would help"


class _Learner:
    """Improves the channel and the intercept after each step of an iteration."""

    def __init__(self, iteration: Iteration, fit: ChannelFit, pace: _Pace) -> None:
        self._iteration, self._fit, self._step = iteration, fit, pace.step
        self._guess = Guess(pace.first_noise, pace.first_blur * fit.blur_width)
        self._cavity: tuple[Floats, Floats] | None = None  # ω without the intercept, and V

    @property
    def aim(self) -> Aim:
        return Aim(self._guess.channel, intercept=self._guess.intercept)

    def next_aim(self) -> Aim:
        omega, variances = np.broadcast_arrays(self._iteration.omega[0], self._iteration.variances[0])
        self._cavity = omega - self._guess.intercept, variances
        self._guess = self._fit.moved(self._fit.at(self._guess, *self._cavity), self._step)
        return self.aim

    def best_guess(self) -> Guess | None:
        """The fit carried to its end, since it lags behind magnetizations that freeze. None before the first step."""
        return None if self._cavity is None else self._fit.best_from(self._guess, *self._cavity).guess


class _Attempt(NamedTuple):
    status: Status
    weights: Floats
    magnetizations: Floats
    fields: Floats
    guess: Guess


class _Attempts:
    def __init__(self, run: Run, fit: ChannelFit) -> None:
        self._run, self._fit = run, fit
        self._made: list[_Attempt] = []

    def make(self, iteration: Iteration, pace: _Pace, length: int, reinforced: int = 0) -> Status:
        """Plain AMP for up to `length` iterations, and then `reinforced` ones that lead to other weights."""
        run, status = self._run, Status.MAX_ITERATIONS
        learner = _Learner(iteration, self._fit, pace)
        iteration.reset()
        learn = partial(pass_messages, run, iteration, next_aim=learner.next_aim)
        try:
            status = learn(0.0, length, aim=learner.aim, settled=_SETTLED[iteration.passes.precision])
        finally:
            m, fields = run.magnetizations, run.fields
            if m is not None and fields is not None and (guess := learner.best_guess()) is not None:
                self._made.append(_Attempt(status, run.alphabet.nearest(m), m, fields, guess))
        if reinforced:
            plain = self._made[-1]
            learn(1 / reinforced, reinforced, aim=learner.aim, fields=plain.fields)
            assert run.magnetizations is not None
            self._made.insert(-1, plain._replace(weights=run.alphabet.nearest(run.magnetizations)))
        return status

    def conclude(self) -> Status:
        """Answer with the first attempt whose weights make the labels about as likely as any."""
        if not self._made:
            return Status.MAX_ITERATIONS
        run, best = self._run, self._made[0]
        if len(self._made) > 1:
            scores = np.array([self._fit_to_weights(one).log_posterior for one in self._made])
            best = self._made[int(np.argmax(scores > scores.max() - _INSIGNIFICANT))]
        # An iteration keeps V above 1/N, which would explain some flips away where no weight is in doubt.
        is_certain = run.sites.believe(best.fields, best.fields, 0.0).variance * run.instance.n < 1
        guess = self._fit_to_weights(best).guess if is_certain else best.guess
        run.measures |= {"learned_noise": guess.noise, "learned_field_noise": math.sqrt(guess.blur)}
        run.fields = best.fields
        run.conclude(best.weights, best.magnetizations)
        return best.status

    def keep_only_the_last(self) -> None:
        del self._made[:-1]

    def _fit_to_weights(self, attempt: _Attempt) -> Fit:
        fields = fields_from_sums(self._run.instance, self._run.checkpoint(attempt.weights).sums, slice(None))
        return self._fit.for_known_fields(fields)


def _on_independent_entries(driver: Driver, attempts: _Attempts) -> None:
    """A fixed point's marginals are the best there are, and the best weights are the nearest to their means."""
    run, length = driver.run, _FIRST_LENGTH
    while True:
        for iteration, pace in _ways_to_settle(driver):
            if not run.left:
                return
            if attempts.make(iteration, pace, min(length, run.left)) is Status.CONVERGED:
                attempts.keep_only_the_last()
                return
        length *= _GROWTH


def _ways_to_settle(driver: Driver) -> Iterator[tuple[Iteration, _Pace]]:
    yield driver.first_choice, _BRISK
    if driver.fallback is not None:
        yield driver.fallback, _BRISK
    yield driver.first_choice, _SLOW


def _on_an_awkward_matrix(driver: Driver, attempts: _Attempts) -> None:
    """No one iteration suits all such matrices, so two are tried. The one that generalises better comes first.

    Correlated columns can stand in for each other, so the weights are also settled together, by reinforcement.
    """
    first_half = math.ceil(driver.run.budget / 2)
    for iteration, budget in (
        (driver.heavily_damped(), first_half),
        (driver.first_choice, driver.run.budget - first_half),
    ):
        if budget:
            reinforced = min(math.floor(_REINFORCED_SHARE * budget), _MOST_REINFORCED)
            attempts.make(iteration, _FOR_REAL_DATA, budget - reinforced, reinforced)
