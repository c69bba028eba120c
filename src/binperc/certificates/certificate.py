"""A claim with its bounds and its witness, and the file that holds them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from binperc.certificates.statements import statement_of
from binperc.errors import InputError, OutOfRangeError
from binperc.files.paths import FileName, damage_reported, reading, write_text
from binperc.model import spec
from binperc.model.activations import Activation, require_teacher
from binperc.model.ensemble import PLANTED
from binperc.support import checks

Witness = Mapping[str, Any]  # its numbers are Decimals, and a count is an int

# A statement's wording is part of the format, since a file whose words were changed is refused.
FORMAT = "binperc certificate 1"
# What each claim's witness holds: a count, a number, or a list of rows of this many numbers.
WITNESSES: dict[str, dict[str, type | int]] = {
    "annealed_capacity": {},
    "capacity": {"conjugate_low": Decimal, "conjugate_high": Decimal},
    "solutions_exist": {"share": Decimal, "cuts": 4, "overlaps": 1},
    "overlap_gap": {"clones": int, "overlap": Decimal, "window": Decimal, "conjugate": Decimal},
    "teacher_threshold": {"conjugate": Decimal, "ceiling": Decimal, "cells": 2},
}
MOST_CELLS = 500
_LARGEST_FILE = 200_000  # bytes; the most cells and the most edges take a third of it
_FIELDS = ("format", "claim", "activation", "labels", "low", "high", "witness")
_DECIMAL = re.compile(r"-?\d{1,60}(\.\d{1,60})?([eE][-+]?\d{1,2})?", re.ASCII)
_NUMBER_IN_A_SPEC = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")


@dataclass(frozen=True)
class Certificate:
    """A claim that `certify` or `check_certificate` has proved. `statement` says what it means, and what it doesn't.

    Attributes:
        labels: "random", "positive" or "planted".
        low, high: exact decimals, between which the claim's number lies.
        witness: the exact numbers at which the proof is checked.
    """

    claim: str
    activation: Activation
    labels: str
    low: Decimal
    high: Decimal
    witness: Witness

    @property
    def statement(self) -> str:
        return statement_of(self.claim, self.activation, self.labels, self.low, self.high, self.witness)

    def to_dict(self) -> dict[str, Any]:
        """What the file holds. Numbers are decimal strings, which no reader of JSON rounds."""
        return {
            "format": FORMAT,
            "claim": self.claim,
            "activation": str(self.activation),
            "labels": self.labels,
            "low": _spelled(self.low),
            "high": _spelled(self.high),
            "statement": self.statement,
            "witness": {name: _spelled(value) for name, value in self.witness.items()},
        }

    def save(self, path: FileName) -> None:
        """As JSON, for `check_certificate`."""
        write_text(path, json.dumps(self.to_dict(), indent=1, ensure_ascii=False) + "\n")

    def __str__(self) -> str:
        return self.statement

    def __repr__(self) -> str:
        return f"<certificate: {self.claim} of {self.activation} for {self.labels} labels, {self.low} to {self.high}>"


def exact_activation(activation: Activation | str) -> Activation:
    """Refuses a spec that would be rounded, since the proof would be about another activation."""
    result = spec.activation(activation)
    for typed in _NUMBER_IN_A_SPEC.findall(activation) if isinstance(activation, str) else ():
        if Decimal(typed) != Decimal(repr(float(typed))):
            raise InputError(f"an activation keeps 15 digits of a number, so {typed} is not exact: shorten it")
    return result


def read_certificate(path: FileName) -> tuple[Certificate, str | None]:
    """What a file claims, unproved, and its own statement if it has one."""
    with reading(path) as source:
        if len(text := source.data.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise OutOfRangeError(f"it is no certificate: those are below {_LARGEST_FILE // 1000} kB")
        with damage_reported("certificate"):
            fields = json.loads(text, object_pairs_hook=_each_once)
        return from_dict(fields), fields.get("statement")


def from_dict(fields: object) -> Certificate:
    """A field that the proof wouldn't look at is refused, since a reader would take it for proved."""
    if not isinstance(fields, dict) or not str(fields.get("format")).startswith("binperc certificate"):
        raise InputError("it is no certificate of binperc's: make one with `binperc certify SPEC --out FILE`")
    if fields["format"] != FORMAT:
        raise InputError(f"its format is not {FORMAT!r}: upgrade binperc")
    _require_names("the certificate", {name: fields[name] for name in fields if name != "statement"}, _FIELDS)
    if not isinstance(fields.get("statement", ""), str):
        raise InputError("the statement must be text")
    claim, activation = checks.choice("claim", fields["claim"], WITNESSES), exact_activation(fields["activation"])
    labels = checks.choice("labels", fields["labels"], [PLANTED] if is_planted(claim) else ["random", "positive"])
    if is_planted(claim):
        require_teacher(activation)
    _require_names(f"the witness of {claim}", fields["witness"], tuple(WITNESSES[claim]))
    witness = {name: _value(name, fields["witness"][name], kind) for name, kind in WITNESSES[claim].items()}
    low, high = _decimal("low", fields["low"]), _decimal("high", fields["high"])
    return Certificate(claim, activation, labels, low, high, witness)


def is_planted(claim: str) -> bool:
    return claim == "teacher_threshold"


def _spelled(value: Any) -> Any:
    """A row is one string, so that it takes one line."""
    if isinstance(value, tuple | list):
        return [" ".join(map(_spelled, row)) for row in value]
    return f"{value:f}" if isinstance(value, Decimal) else value


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise InputError("the certificate gives a field twice")
    return fields


def _require_names(what: str, fields: object, names: tuple[str, ...]) -> None:
    if not isinstance(fields, dict):
        raise InputError(f"{what} must be a JSON object")
    if missing := [name for name in names if name not in fields]:
        raise InputError(f"{what} lacks {', '.join(missing)}")
    if unknown := [name for name in fields if name not in names]:
        raise InputError(f"{what} has the unknown field {unknown[0]!r:.40}")


def _value(name: str, value: object, kind: type | int) -> Any:
    if kind is int:
        return checks.integer(name, value)
    if kind is Decimal:
        return _decimal(name, value)
    if not isinstance(value, list) or not all(isinstance(row, str) and len(row.split()) == kind for row in value):
        raise InputError(f"{name} must be a list of strings, with {kind} number{'s' * (kind != 1)} in each")
    if len(value) > MOST_CELLS:
        raise OutOfRangeError(f"{name} has {len(value):,} rows, which is past the limit of {MOST_CELLS}")
    return tuple(tuple(_decimal(f"each number of {name}", number) for number in row.split()) for row in value)


def _decimal(name: str, text: object) -> Decimal:
    if not isinstance(text, str) or not _DECIMAL.fullmatch(text):
        raise InputError(f'{name} must be a decimal string of up to 60 digits, such as "0.25", not {text!r:.40}')
    return Decimal(text)
