"""binperc's own instance file: a NumPy archive that says what it is. docs/files.md lists its arrays."""

from typing import Any, BinaryIO

import numpy as np

from binperc.errors import InputError
from binperc.files.arrays.archives import Member
from binperc.model import spec
from binperc.model.ensembles import checked_recipe, checked_size, draw
from binperc.model.instance import Instance, Recipe, Unshared, patterns_of, recipe_of
from binperc.operators.patterns import PATTERN_KINDS, StoredPatterns
from binperc.support import checks
from binperc.support.streams import GENERATOR_VERSION

FORMAT, VERSION = "binperc instance", 2
_VERSION_WITHOUT_NOISE = 1  # written where it will do, so that older releases can read the file


def write_native(instance: Instance, out: BinaryIO) -> None:
    """A drawn matrix that is too large to keep in memory is stored as its seed."""
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "version": _VERSION_WITHOUT_NOISE,
        "activation": str(instance.activation),
        "labels": instance.labels,
        "offsets": instance.offsets,
        "teacher": instance.teacher,
    }
    if recipe := recipe_of(instance):
        arrays |= {"generator": GENERATOR_VERSION, "n": instance.n, "seed": str(recipe.seed)}
        arrays |= {"pattern_kind": recipe.patterns, "label_kind": recipe.labels}
        if recipe.noise or recipe.field_noise:
            arrays |= {"version": VERSION, "noise": recipe.noise, "field_noise": recipe.field_noise}
    if isinstance(patterns := patterns_of(instance), StoredPatterns):
        arrays["patterns"] = patterns.matrix
    elif recipe is None:
        arrays["patterns"] = instance.patterns
    np.savez(out, **{name: value for name, value in arrays.items() if value is not None})


def is_native(members: dict[str, Member]) -> bool:
    return "format" in members and members["format"].shape == () and str(members["format"].read()) == FORMAT


def read_native(members: dict[str, Member]) -> Instance:
    def array(name: str) -> Any:
        if name not in members:
            raise InputError(f"the file is incomplete: it has no array {name!r}")
        value = members[name].read()
        return value.item() if value.ndim == 0 else value

    for name, known in ("version", VERSION), ("generator", GENERATOR_VERSION):
        if (name == "version" or name in members) and checks.integer(name, array(name), low=1) > known:
            raise InputError(f"a newer binperc wrote it ({name} {array(name)}, and this one reads {known}): upgrade")
    activation = spec.activation(array("activation"))
    optional = {name: array(name) for name in ("offsets", "teacher") if name in members}
    recipe = None
    if "seed" in members:
        if not str(array("seed")).isdecimal():
            raise InputError(f"its seed is {array('seed')!r}, not a whole number")
        kind = checks.choice("pattern_kind", array("pattern_kind"), PATTERN_KINDS)
        labelled = checks.choice("label_kind", array("label_kind"), ("random", "positive", "planted"))
        recipe = Recipe(int(array("seed")), kind, labelled)
        if array("version") > _VERSION_WITHOUT_NOISE:
            is_planted = labelled == "planted"
            noises = array("noise"), array("field_noise")
            recipe = checked_recipe(
                activation, recipe.seed, is_planted, kind, None if is_planted else labelled, *noises
            )

    if "patterns" not in members and recipe is not None:
        n, labels = checks.integer("n", array("n"), low=1), array("labels")
        instance = draw(activation, *checked_size(n, np.size(labels) / n), recipe, None)
        if not np.array_equal(labels, instance.labels) or "offsets" in optional:
            raise InputError("it is stored as a seed, but that seed gives other labels: the file was edited")
        return instance
    patterns = Unshared(array("patterns"))
    instance = Instance(patterns=patterns, labels=array("labels"), activation=activation, **optional)
    if recipe is not None and instance.offsets is None:  # an edited file must not pass as what its seed gives
        twin = draw(activation, instance.n, instance.p, recipe, None)
        same_teacher = np.array_equal(twin.teacher, instance.teacher)  # type: ignore[arg-type]
        everything = slice(0, instance.p)
        same_rows = np.array_equal(patterns_of(twin).rows(everything), patterns_of(instance).rows(everything))
        if same_rows and same_teacher and np.array_equal(twin.labels, instance.labels):
            return twin
    return instance
