"""The answers that general solvers give to our exported models, whose bits x1, x2, … count each weight's steps."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import number
from binperc.files.contents import remark
from binperc.files.text.lines import Line
from binperc.model.alphabet import Alphabet
from binperc.model.instance import MOST_WEIGHTS
from binperc.support.arrays import Floats

_LITERAL = re.compile(r"([-~]?)x(\d{1,9})")
# "x3 1" (HiGHS, Gurobi, SCIP), "2 x3 1 0" (CBC), "3 x3 * 1 0 1" (GLPK), <variable name="x3" … value="1"/> (CPLEX)
_ASSIGNMENT = re.compile(
    r'(?:\s*(?:\d+\s+)?|.*<variable name=")x(\d{1,9})(?:".* value="|\s*[\s=,]\s*\*?\s*)([-+\d.][^\s"]*)'
)
_LISTS_ONLY_ONES = re.compile(r"objective value|<CPLEXSolution|^# Columns -", re.IGNORECASE)
_HEADER_LINES = 12
# A solver may print values though it has no solution, so its status counts first.
_INFEASIBLE = re.compile(
    r"s\s+unsatisfiable"  # the pseudo-Boolean competitions
    r"|(c )?status:\s+(integer empty|infeasible)"  # GLPK
    r"|(integer )?infeasible(\s*$| - )"  # CBC; HiGHS, on the line after "Model status"
    r"|(solution|model|scip) status\s*:.*\binfeasible"  # SCIP; HiGHS
    r'|\s*solutionStatusString="(integer )?infeasible',  # CPLEX
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"s\s+(unknown|unsupported|timelimit)"
    r"|(c )?status:\s+(integer )?undefined"
    r"|stopped on .*no integer solution|status unknown",  # CBC
    re.IGNORECASE,
)
_SCIP_EMPTY = "no solution available"
_OTHER_STYLE = re.compile(r"s mip \d|\s+Index Status")  # GLPK's -w; HiGHS's "pretty"
_HIGHS_VALUES, _HIGHS_OTHER_VALUES = "# Primal solution values", ("# Dual solution", "# Basis")
_TOLERANCE = 1e-4
_UNSET = 2
_LETTER, _FIRST_LINES = re.compile("[a-df-zA-DF-Z]"), 200  # an answer has words early on; e is an exponent


def read_answer(lines: Iterator[Line], n: int | None, alphabet: Alphabet) -> Floats | None:
    """The weights, or None if this is no such answer. Variables past their bits are OPB's selectors."""
    start = list(islice(lines, _FIRST_LINES))
    if not any(_LETTER.search(line.text) for line in start):
        return None
    values = bytearray()  # of x1, x2, …
    for index, value in _assignments(chain(start, lines)):
        if not 0 < index <= MOST_WEIGHTS:
            raise InputError("its variables are not those of an exported model, which are x1 to xN")
        values.extend(bytes([_UNSET]) * (index - len(values)))
        values[index - 1] = value
    lists_only_ones = any(_LISTS_ONLY_ONES.search(x.text) for x in start[:_HEADER_LINES] if not x.text.startswith("c "))
    if not (values or lists_only_ones):
        return None
    if n is None and lists_only_ones:
        raise InputError("this solver may leave out the variables that are 0: give n, the number of weights")
    steps = len(alphabet.values) - 1
    count = steps * (n or -(-len(values) // steps))
    if len(values) > count:
        remark(f"the variables past x{count} are taken as the selectors of an OPB model")
    values = values[:count].ljust(count, bytes([_UNSET]))
    if _UNSET in values and not lists_only_ones:
        raise InputError(f"it gives no value for x{values.index(_UNSET) + 1}")
    bits = np.frombuffer(values, np.uint8).reshape(-1, steps) == 1
    if (bits[:, 1:] > bits[:, :-1]).any():
        raise InputError(f"it is no answer to a model for the alphabet {alphabet}: give the model's own --alphabet")
    return np.asarray(alphabet.levels[bits.sum(axis=1)])


def _assignments(lines: Iterable[Line]) -> Iterator[tuple[int, int]]:
    previous = "", ""
    for line in lines:
        if (text := line.text.rstrip()).startswith(_HIGHS_OTHER_VALUES):
            break
        _require_solution(text, previous)
        if text.startswith("v "):
            yield from ((int(literal[2]), 0 if literal[1] else 1) for literal in _LITERAL.finditer(text))
        elif match := _ASSIGNMENT.match(text):
            if (value := number(match[2])) is None or not min(abs(value), abs(value - 1)) < _TOLERANCE:
                raise InputError(f"line {line.number}: x{match[1]} is {match[2]}, but a solver's answer has 0 or 1")
            yield int(match[1]), round(value)
        previous = previous[1], text


def _brief(text: str) -> str:
    return " ".join(text[:100].split())


def _require_solution(text: str, previous: tuple[str, str]) -> None:
    is_empty_scip = text == _SCIP_EMPTY
    if is_empty_scip and not previous[1].startswith("solution status"):
        raise InputError(f"the solver wrote {text!r}, so there are no weights: its log says whether any exist")
    if _OTHER_STYLE.match(text):
        raise InputError("this style of answer isn't read: use glpsol -o, or HiGHS's default style")
    is_empty_highs = previous[1] == _HIGHS_VALUES and text != "Feasible"
    if _UNDECIDED.match(text) or is_empty_highs or is_empty_scip:
        text = previous[0] if is_empty_highs else previous[1] if is_empty_scip else text  # the line with the status
        raise InputError(
            f"the solver stopped undecided ({_brief(text)}), so there are no weights; a solution may still exist"
        )
    if _INFEASIBLE.match(text):
        raise InputError(f"the solver found the model infeasible ({_brief(text)}): it has no solution, so no weights")
