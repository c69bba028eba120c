"""binperc's own instance file: a NumPy archive that says what it is. docs/files.md lists its arrays."""

from typing import Any, BinaryIO

import numpy as np

from binperc.errors import InputError
from binperc.files.arrays.archives import Member
from binperc.model import spec
from binperc.model.drawing import as_drawn, checked_size, draw
from binperc.model.ensemble import OPTIONS, Ensemble, Recipe
from binperc.model.instance import Instance, Unshared, alphabet_of, entries_to_save, recipe_of, with_noises
from binperc.support import checks
from binperc.support.streams import GENERATOR_VERSION

FORMAT, VERSION = "binperc instance", 3


def write_native(instance: Instance, out: BinaryIO) -> None:
    """A drawn matrix that is too large to keep in memory is stored as its seed."""
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "activation": str(instance.activation),
        "patterns": entries_to_save(instance),
        "labels": instance.labels,
        "offsets": instance.offsets,
        "teacher": instance.teacher,
        "noise": instance.noise or None,
        "field_noise": instance.field_noise or None,
        **alphabet_of(instance).options,
    }
    if recipe := recipe_of(instance):
        arrays |= {"generator": GENERATOR_VERSION, "n": instance.n, "seed": str(recipe.seed)}
        ensemble = recipe.ensemble
        arrays |= {"pattern_kind": ensemble.patterns, "label_kind": ensemble.labels}
        arrays |= {name: getattr(ensemble, name) for name in OPTIONS}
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
    optional = {name: array(name) for name in ("offsets", "teacher", "alphabet", "norm", "prior") if name in members}
    recipe = None
    if "seed" in members:
        if not str(array("seed")).isdecimal():
            raise InputError(f"its seed is {array('seed')!r}, not a whole number")
        options = {name: array(name) for name in OPTIONS if name in members}  # older formats have fewer
        ensemble = Ensemble.stored(activation, array("label_kind"), array("pattern_kind"), **options)
        recipe = Recipe(ensemble, int(array("seed")))

    if "patterns" not in members and recipe is not None:
        n, labels = checks.integer("n", array("n"), low=1), array("labels")
        instance = draw(recipe, *checked_size(n, np.size(labels) / n))
        if not np.array_equal(labels, instance.labels) or "offsets" in optional:
            raise InputError("it is stored as a seed, but that seed gives other labels: the file was edited")
        return instance
    patterns = Unshared(array("patterns"))
    instance = Instance(patterns=patterns, labels=array("labels"), activation=activation, **optional)
    noises = (array(name) if name in members else 0.0 for name in ("noise", "field_noise"))
    return with_noises(instance, *noises) if recipe is None else as_drawn(instance, recipe)
