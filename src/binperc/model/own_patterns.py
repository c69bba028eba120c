"""Instances whose patterns come from a user's function, `function(n, p, *, seed)`."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from binperc.errors import InputError
from binperc.model.collisions import relabelled
from binperc.model.ensemble import Recipe
from binperc.model.instance import Instance
from binperc.model.labelling import draw_labels, draw_teacher, labels_of, noisy_teacher_labels
from binperc.model.verifier import verify
from binperc.support.users_code import what_and_where

PatternFunction = Callable[..., Any]


def pattern_function(patterns: Any) -> PatternFunction | None:
    """From a function, or its name as "module:function". None for the name of a built-in kind."""
    if isinstance(patterns, str) and ":" in patterns:
        module, _, name = (part.strip() for part in patterns.partition(":"))
        try:
            patterns = pkgutil.resolve_name(f"{module.removesuffix('.py')}:{name}")
        except Exception as error:
            raise InputError(f"can't load the patterns {patterns}: {type(error).__name__}: {error}") from error
    elif isinstance(patterns, str):
        return None
    try:
        inspect.signature(patterns).bind(1, 1, seed=0)
    except (TypeError, ValueError) as error:
        reason = error if callable(patterns) else f"not {type(patterns).__name__}"
        raise InputError(f"patterns must be gaussian, binary or a function of (n, p, *, seed): {reason}") from None
    function: PatternFunction = patterns
    return function


def draw_own(function: PatternFunction, recipe: Recipe, n: int, p: int) -> Instance:
    """The labels, or the teacher, are those of `random_instance` with this recipe.

    A fault here is not the solver's failure, so it stops the sweep instead of becoming a row.
    """
    (ensemble, seed), activation = recipe, recipe.ensemble.activation
    if ensemble.planting:
        raise InputError("conditioned planting draws Gaussian patterns of its own: leave patterns out")
    call = f"patterns(n={n}, p={p}, seed={seed})"
    try:
        matrix = function(n, p, seed=seed)
    except (Exception, SystemExit) as error:
        raise InputError(f"{call} raised {what_and_where(error)}") from error

    try:
        if (shape := np.shape(matrix)) != (p, n):
            raise InputError(f"expected {p} rows of {n} numbers, a pattern a row, not shape {shape}")
        instance = Instance(patterns=matrix, labels=draw_labels(recipe, n, p), activation=activation)._of(ensemble)
    except ValueError as error:
        raise InputError(f"{call}: {error}") from None
    if not ensemble.planted:
        return instance
    teacher = draw_teacher(recipe, n)
    fields = instance.fields(teacher)
    if ties := verify(relabelled(instance, np.copysign(1.0, labels_of(activation, fields))), teacher).violations:
        raise InputError(
            f"{call}: on {ties} rows the teacher's field lies on an edge of {activation}, so they have no label: "
            "change n, or add a little noise to the patterns"
        )
    planted = relabelled(instance, noisy_teacher_labels(recipe, fields, n))._of(ensemble)
    planted._teacher = teacher
    return planted
