"""The parameters along which runs can be laid out: columns of their table, and the numbers in their specs."""

import dataclasses
import warnings
from collections import defaultdict
from collections.abc import Collection

import pandas as pd

from binperc.experiments.task import UNSET
from binperc.model import spec
from binperc.model.ensemble import NUMERIC_OPTIONS
from binperc.support import checks

COLUMNS = ("alpha", "n", *NUMERIC_OPTIONS, "overlap")
_SYMBOLS = {"alpha": "α", "n": "N", "kappa": "κ", "delta": "δ", "gamma": "γ"}


def symbol(parameter: str) -> str:
    return _SYMBOLS.get(parameter, parameter.replace("_", " "))


def spec_parameters(activation: str) -> dict[str, float]:
    """By the names that `spec.with_parameter` takes."""
    given = dataclasses.asdict(spec.activation(activation))  # type: ignore[call-overload]
    edges = {f"edge{number}": edge for number, edge in enumerate(given.pop("edges", ()), 1)}
    return edges | {name: value for name, value in given.items() if name != "last" and value is not None}


def _specs(runs: pd.DataFrame) -> dict[str, dict[str, float]]:
    return {one: spec_parameters(one) for one in runs["activation"].unique()} if "activation" in runs else {}


def checked_parameter(runs: pd.DataFrame, along: object) -> str:
    """The name of a parameter that some of the runs have. Its symbol will do."""
    if along == "alpha":
        return "alpha"
    columns = [name for name in COLUMNS if name in runs and (runs[name].dropna() != UNSET.get(name)).any()]
    in_specs = dict.fromkeys(name for parameters in _specs(runs).values() for name in parameters)
    by_symbol = {sign: name for name, sign in _SYMBOLS.items()}
    return checks.choice("along", by_symbol.get(str(along), along), [*in_specs, *columns])


def varying_parameters(runs: pd.DataFrame) -> list[str]:
    """Those that all runs have, with more than one value."""
    specs = pd.DataFrame(list(_specs(runs).values())).dropna(axis="columns")
    if not specs.empty and len({one.partition(":")[0] for one in runs["activation"].unique()}) > 1:
        specs = pd.DataFrame()  # the κ of one kind of activation is not that of another
    table_columns = [name for name in COLUMNS if name in runs and runs[name].notna().all()]
    return [
        *(str(name) for name in specs if specs[name].nunique() > 1),
        *(name for name in table_columns if runs[name].nunique() > 1),
    ]


def with_parameter_only(runs: pd.DataFrame, along: str) -> pd.DataFrame:
    """The runs that have this parameter, with a warning if there are others."""
    if along in COLUMNS:
        has_it = runs[along].notna()
    else:
        has_it = runs["activation"].isin([one for one, parameters in _specs(runs).items() if along in parameters])
    if not has_it.all():
        others = ", ".join(runs["activation"][~has_it].unique())
        warnings.warn(f"{(~has_it).sum()} runs have no {along}, and are left out: those of {others}", stacklevel=3)
    return runs[has_it]


def laid_along(table: pd.DataFrame, along: str) -> pd.DataFrame:
    """With a column for the parameter. If the specs hold it, `activation` becomes the spec without it: the family."""
    if along in COLUMNS:
        return table
    specs = _specs(table)
    values = {one: float(parameters[along]) for one, parameters in specs.items()}
    placed = table.assign(**{along: table["activation"].map(values)})
    return placed.assign(activation=table["activation"].map(_families(specs, along)))


def _families(specs: Collection[str], along: str) -> dict[str, str]:
    """For each spec, its family. Parameters that only ever change together, as a window's edges do, count as one."""
    kinds = defaultdict(list)
    for one in specs:
        parameters = spec_parameters(one)
        kinds[_without(one, parameters)].append(one)
    found: dict[str, str] = {}
    for members in kinds.values():
        numbers = pd.DataFrame(map(spec_parameters, members))
        apart = {one: _without(one, [along]) for one in members}
        if len(set(apart.values())) == len(members) and numbers[along].is_unique:
            moving = [along, *(str(name) for name in numbers if numbers[name].nunique() > 1)]
            found |= {one: _without(one, moving) for one in members}
        else:
            found |= apart
    return found


def _without(activation: str, parameters: Collection[str]) -> str:
    """A spec with these left out. An edge leaves its name, since the others are known by their places."""
    kind, _, listed = str(spec.activation(activation)).partition(":")
    kept = [
        f"edge{place}" if f"edge{place}" in parameters else part
        for place, part in enumerate(listed.split(","), 1)
        if part and part.partition("=")[0] not in parameters
    ]
    return f"{kind}:{','.join(kept)}" if kept else kind
