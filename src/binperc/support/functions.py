"""The values that a Python function refers to."""

import dis
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def closure_values(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            values.append(None)
    return values


def global_values(function: FunctionType) -> dict[str, Any]:
    """The globals that it reads, by name, in alphabetical order."""
    steps = (step for code in _with_inner(function.__code__) for step in dis.get_instructions(code))
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}


def names_in(code: CodeType) -> set[str]:
    """Of the globals and the attributes that it uses."""
    return {name for part in _with_inner(code) for name in part.co_names}


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
