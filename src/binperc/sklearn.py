"""A scikit-learn classifier with discrete weights. It needs the extra: pip install 'binperc[sklearn]'."""

import math
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from binperc.errors import InputError
from binperc.model import spec
from binperc.model.activations import Activation, allowed_set, depth_in_positive_set
from binperc.model.alphabet import Alphabet, checked_alphabet
from binperc.model.calibration import Calibration, calibrate, softmax_scale
from binperc.model.instance import Instance, properties_of
from binperc.model.verifier import verify
from binperc.solvers.conflicts import conflicts
from binperc.solvers.default import Cooling
from binperc.solvers.function import SolverFunction
from binperc.solvers.message_passing.channel_fit import ChannelFit
from binperc.solvers.objectives.named import as_objective, usual_objective
from binperc.solvers.objectives.teacher import Teacher
from binperc.solvers.run import Objective, Solver
from binperc.solvers.solution import Solution, Status
from binperc.solvers.solve import solve
from binperc.solvers.spec import as_solver
from binperc.support import checks
from binperc.support.arrays import Floats

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import StratifiedKFold
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("binperc.sklearn needs scikit-learn 1.6 or later: pip install 'binperc[sklearn]'") from error

__all__ = ["BinaryPerceptronClassifier"]

_FOLDS = 3  # each costs a search
# With this many samples of each class for a weight, a fit hardly flatters its own samples (Peduzzi et al. 1996).
_AMPLE_SAMPLES = 10


class BinaryPerceptronClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Weights ±1, or from `alphabet`. The second of two `classes_` is the activation's label +1. With more, each class
    has a perceptron that tells it from the rest.

    The field is w·x/√N + `intercept_`. By default it learns a teacher behind noisy labels, with its intercept. Any
    other `objective` keeps that intercept fixed. "satisfy", the default for a solver that can't learn a teacher,
    gives a `ConvergenceWarning` if a sample is missed. The other arguments are those of `binperc.solve`.

    After `fit`: `coef_` and `intercept_`, with a row for each perceptron; `classes_`, `activation_`, `solved_`,
    `violations_`, `n_iter_`; and for `predict_proba` `noise_` and `field_noise_`.
    """

    def __init__(
        self,
        *,
        activation: Activation | str = "sign",
        alphabet: ArrayLike | None = None,
        objective: str | None = None,
        fit_intercept: bool = True,
        solver: Solver | SolverFunction | None = None,
        max_iterations: int | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.activation = activation
        self.alphabet = alphabet
        self.objective = objective
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.max_iterations = max_iterations
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        patterns, targets = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(targets)
        classes, which = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise InputError("two classes are needed, but y has only one class")
        solver, seed = as_solver(self.solver), int(check_random_state(self.random_state).randint(2**31 - 1))
        objective = usual_objective(solver, is_noisy=True) if self.objective is None else as_objective(self.objective)
        solver.check(objective)
        solver.check_alphabet(alphabet := checked_alphabet(self.alphabet))
        trainer = _Trainer(
            spec.activation(self.activation),
            alphabet,
            objective,
            solver,
            checks.flag("fit_intercept", self.fit_intercept),
            partial(solve, seed=seed, max_iterations=self.max_iterations, time_limit=self.time_limit),
        )
        positives = [1] if len(classes) == 2 else range(len(classes))
        models, calibrations, scores, violations = zip(
            *(trainer.fitted(patterns, np.where(which == each, 1.0, -1.0), seed) for each in positives), strict=True
        )
        noises, widths, _ = np.transpose(calibrations)
        if len(classes) == 2:
            self.noise_, self.field_noise_ = noises.item(), widths.item()
        else:
            self.noise_, self.field_noise_ = noises, widths / softmax_scale(np.transpose(scores), which)
        self.classes_, self.activation_ = classes, trainer.activation
        self.coef_ = np.array([model.weights for model in models])
        self.intercept_ = np.array([model.intercept for model in models])
        self.n_iter_ = sum(solution.iterations for model in models for solution in model.solutions)
        self.violations_, self.solved_ = sum(violations), not any(violations)
        endings = (model.solutions[-1] for model in models)
        if trainer.objective.needs_every_row:
            if not self.solved_:
                missed = f"{self.violations_} of {len(models) * len(which)} labels are missed"
                warnings.warn(
                    f"no weights {alphabet} were found that fit every sample: {missed}", ConvergenceWarning, 2
                )
        elif cut_short := [last for last in endings if last.timed_out or last.status is Status.DIVERGED]:
            warnings.warn(cut_short[0].explanation, ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each field's distance from the nearest edge, positive where the label is +1. For sign, the field.

        With more than two classes it has a column for each, in units of its `field_noise_`.
        """
        check_is_fitted(self)
        patterns = validate_data(self, X, accept_sparse="csr", reset=False)
        each = [_decisions(self.activation_, patterns, *one) for one in zip(self.coef_, self.intercept_, strict=True)]
        return each[0] if len(each) == 1 else np.transpose(each) / self.field_noise_

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A column for each class. Label +1 has f + (1 − 2f)·Φ(decision/σ), with f `noise_` and σ `field_noise_`.

        With more than two classes it is the softmax of the decisions.
        """
        if (decisions := self.decision_function(X)).ndim > 1:
            return np.asarray(softmax(decisions, axis=1))
        return np.exp(Calibration(self.noise_, self.field_noise_).log_probabilities(decisions))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        decisions = self.decision_function(X)
        return np.asarray(
            self.classes_[decisions.argmax(axis=1) if decisions.ndim > 1 else (decisions > 0).astype(int)]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True  # with two features there are only four classifiers ±1
        return tags


class _Model(NamedTuple):
    weights: Floats
    intercept: float
    solutions: list[Solution]  # of the searches that led to it


class _Perceptron(NamedTuple):
    model: _Model
    calibration: Calibration
    scores: Floats  # of the samples, held out unless they are ample: their decisions over σ
    violations: int


@dataclass(frozen=True)
class _Trainer:
    activation: Activation
    alphabet: Alphabet
    objective: Objective
    solver: Solver
    fit_intercept: bool
    search: partial[Solution]

    @property
    def is_learning(self) -> bool:
        return isinstance(self.objective, Teacher)

    @property
    def has_one_edge(self) -> bool:
        return allowed_set(self.activation, 1).half_line_margin is not None

    def instance(self, patterns: Any, labels: Floats, intercept: float = 0.0) -> Instance:
        offsets = np.full(len(labels), -intercept) if intercept else None
        return Instance(
            patterns=patterns, labels=labels, activation=self.activation, offsets=offsets, alphabet=self.alphabet.values
        )

    def fitted(self, patterns: Any, labels: Floats, seed: int) -> "_Perceptron":
        model = self.train(patterns, labels)
        if np.unique(labels, return_counts=True)[1].min() in range(2, _AMPLE_SAMPLES * patterns.shape[1]):
            decisions = self.held_out_decisions(patterns, labels, seed)
        else:
            decisions = _decisions(self.activation, patterns, model.weights, model.intercept)
        # The other objectives' scores rest on the intercept that they were given.
        calibration = calibrate(
            decisions, labels, may_shift=self.fit_intercept and self.is_learning and self.has_one_edge
        )
        model = model._replace(intercept=model.intercept + calibration.shift)
        violations = verify(self.instance(patterns, labels, model.intercept), model.weights).violations
        return _Perceptron(model, calibration, (decisions + calibration.shift) / calibration.width, violations)

    def train(self, patterns: Any, labels: Floats) -> _Model:
        solutions, intercept, centre = [], 0.0, np.zeros(patterns.shape[1])
        if self.fit_intercept:
            # The features' means only move the intercept, yet they would dominate the messages. With several edges
            # the intercept has several optima, and its search had better start from the user's origin.
            if self.has_one_edge:
                patterns = self.instance(patterns, labels).patterns  # dense
                centre = patterns.mean(axis=0, dtype=float)
                patterns = patterns - centre
            learner = self.solver if self.solver.is_default else Cooling()
            instance = self.instance(patterns, labels)
            solutions.append(self.search(instance, objective=Teacher(fit_intercept=True), solver=learner))
            typical_field = properties_of(instance).scale * math.sqrt(self.alphabet.mean_square)
            fit = ChannelFit(instance, typical_field, fit_intercept=True)
            intercept = fit.for_known_fields(instance.fields(solutions[-1].weights)).guess.intercept
        if not (self.fit_intercept and self.is_learning and self.solver.is_default):  # or that was all
            instance = self.instance(patterns, labels, intercept)
            posed = _without_conflicts(instance) if self.objective.needs_every_row else instance
            solutions.append(self.search(posed, objective=self.objective, solver=self.solver))
        weights = solutions[-1].weights
        return _Model(weights, intercept - float(centre @ weights) / math.sqrt(len(weights)), solutions)

    def held_out_decisions(self, patterns: Any, labels: Floats, seed: int) -> Floats:
        """Each sample's, by weights that have not seen it. Those that have are too sure of it."""
        decisions, rarer = np.empty(len(labels)), np.unique(labels, return_counts=True)[1].min()
        for seen, unseen in StratifiedKFold(min(_FOLDS, rarer), shuffle=True, random_state=seed).split(labels, labels):
            model = self.train(patterns[seen], labels[seen])
            decisions[unseen] = _decisions(self.activation, patterns[unseen], model.weights, model.intercept)
        return decisions


def _decisions(activation: Activation, patterns: Any, weights: Floats, intercept: float) -> Floats:
    return depth_in_positive_set(activation, np.asarray(patterns @ weights) / math.sqrt(len(weights)) + intercept)


def _without_conflicts(instance: Instance) -> Instance:
    """A conflict ends a solver's run at once, but a classifier should still fit the other samples."""
    while found := list(conflicts(instance, properties_of(instance))):
        kept = np.setdiff1d(np.arange(instance.p), [rows[-1] for rows in found])
        instance = Instance(
            patterns=instance.patterns[kept],
            labels=instance.labels[kept],
            activation=instance.activation,
            offsets=None if instance.offsets is None else instance.offsets[kept],
            alphabet=instance.alphabet,
        )
    return instance
