"""Writing an instance for general solvers, as OPB, LP or MPS."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from binperc.errors import InputError
from binperc.files.export.linear_model import Constraint, LinearModel, linear_model
from binperc.files.paths import FileName, require_writable, suffix, writing
from binperc.model.instance import Instance, alphabet_of, require_instance
from binperc.support import checks

EXPORTED_AS = (".opb", ".lp", ".mps")
_TERMS_PER_LINE = 10  # LP readers limit a line's length
_MPS_NAME, _MPS_NUMBER, _MPS_LINE = 8, 12, 80  # characters, in the fixed form


def export_instance(instance: Instance, path: FileName, *, digits: int = 5) -> str:
    """Write the model in the format of the name's ending: .opb, .lp or .mps. Weight i is 2·xi − 1.

    With another alphabet, of k values, each weight has the next k − 1 of the bits x1, x2, …. It is the least value if
    none of them is set, the next if one is, and so on.

    Coefficients are whole numbers. A row that isn't is rounded to `digits` digits and its intervals are narrowed to
    match, so each solution of the model solves the instance, but one very near an edge may be lost. Returns a line
    that says how near. Read the answer with `load_weights`, and `verify` it: solvers have tolerances of their own.

    >>> import binperc as bp
    >>> remark = bp.export_instance(bp.random_instance("sign", n=11, alpha=1), "model.opb")
    """
    instance, ending = require_instance(instance), suffix(path)
    if ending not in EXPORTED_AS:
        raise InputError(f"can't tell the format from the name {path}: end it in {', '.join(EXPORTED_AS)}")
    require_writable(path)
    checks.fits_in_memory("the exported model", 32 * (instance.p + 10) * instance.n * (len(instance.alphabet) - 1))
    kept = digits = checks.integer("digits", digits, low=2, high=12)
    model = linear_model(instance, digits)
    while ending == ".mps" and (excess := _widest_number(model) - _MPS_NUMBER) > 0:
        if (kept := kept - excess) < 2:
            raise InputError(f"its numbers don't fit in the {_MPS_NUMBER} characters that MPS gives them: write .lp")
        model = linear_model(instance, kept)
    note = "nothing was rounded: the model has exactly the instance's solutions"
    if model.rounded_rows:
        note = (
            f"{model.rounded_rows:,} rows were rounded: solutions with a field within {model.largest_margin:.1e} of "
            "an edge may be lost, so an infeasible model is no proof"
        )
    if model.is_norm_rounded:
        rounded = "the norm was rounded: solutions at an end of its range may be lost"
        note = f"{note}; {rounded}" if model.rounded_rows else f"{rounded}, so an infeasible model is no proof"
    if kept < digits:
        note += f"; the fields of MPS had room for only {kept} digits"
    comments = [f"binperc model 1: {instance.activation}; {_meaning(instance)}", note]
    comments = [comment[:240] for comment in comments]
    with writing(path) as out:
        for line in {".opb": _opb, ".lp": _lp, ".mps": _mps}[ending](model, comments):
            out.write(f"{line}\n".encode())
    return note


def _meaning(instance: Instance) -> str:
    if instance.alphabet == (-1, 1):
        return f"weight i is 2*xi - 1, for i = 1 to {instance.n}"
    bits = f"each of {instance.n} weights has the next {len(instance.alphabet) - 1} bits"
    return f"{bits}, whose sum is its place, from 0, in {alphabet_of(instance)}"


def _terms(constraint: Constraint) -> list[tuple[int, str]]:
    row = np.zeros(0) if constraint.coefficients is None else constraint.coefficients
    terms = [(int(value), f"x{i}") for i, value in enumerate(row.tolist(), 1) if value]
    return terms + [(value, name) for name, value in constraint.extra.items() if value]


def _widest_number(model: LinearModel) -> int:
    numbers = [0, *model.extras.values()]
    for constraint in model.constraints:
        numbers += [constraint.least, *constraint.extra.values()]
        if constraint.coefficients is not None:
            numbers += [int(constraint.coefficients.min()), int(constraint.coefficients.max())]
    return max(len(str(min(numbers))), len(str(max(numbers))))


def _opb_terms(constraint: Constraint) -> tuple[list[tuple[int, str]], int]:
    """OPB has no empty sum, so x1 stands in for it, in a constraint that is as true or as false."""
    if terms := _terms(constraint):
        return terms, constraint.least
    return [(1, "x1")], 2 if constraint.least > 0 else 0


def _total_size(constraint: Constraint, extras: dict[str, int]) -> int:
    """The sum of the absolute values of its numbers, once its integers are bits."""
    terms, least = _opb_terms(constraint)
    return abs(least) + sum(abs(value) * extras.get(name, 1) for value, name in terms)


def _opb(model: LinearModel, comments: list[str]) -> Iterator[str]:
    """OPB has only variables 0 or 1, all called x. An integer becomes bits whose values add up to its largest."""
    bits: dict[str, list[tuple[int, str]]] = {}
    count = model.n
    for name, largest in model.extras.items():
        values = [2**power for power in range(largest.bit_length() - 1)]
        bits[name] = [(value, f"x{count + i}") for i, value in enumerate([*values, largest - sum(values)], 1)]
        count += len(bits[name])
    # The competitions' header since 2024: intsize is the most that 1 + ⌊log2(|degree| + Σ|coefficient|)⌋ reaches.
    largest_total = max([model.n, *(_total_size(c, model.extras) for c in model.constraints)])
    intsize = largest_total.bit_length()
    yield f"* #variable= {count} #constraint= {len(model.constraints) + 1} #equal= 0 intsize= {intsize}"
    yield from (f"* {comment}" for comment in comments)
    yield " ".join(f"+1 x{i}" for i in range(1, model.n + 1)) + " >= 0 ;"  # so that every weight gets a value
    for constraint in model.constraints:
        terms, least = _opb_terms(constraint)
        words = [f"{a * b:+d} {bit}" for a, name in terms for b, bit in bits.get(name, [(1, name)])]
        yield f"{' '.join(words)} >= {least} ;"


def _in_lines(words: list[str]) -> Iterator[str]:
    for first in range(0, len(words), _TERMS_PER_LINE):
        yield " " + " ".join(words[first : first + _TERMS_PER_LINE])


def _lp(model: LinearModel, comments: list[str]) -> Iterator[str]:
    weights = [f"x{i}" for i in range(1, model.n + 1)]
    yield from (f"\\ {comment}" for comment in comments)
    yield "Minimize"
    yield from _in_lines(["nothing:", *(f"+ 0 {name}" for name in weights)])
    yield "Subject To"
    for number, constraint in enumerate(model.constraints or [Constraint(None, {}, 0)], 1):
        words = [f"{'-' if value < 0 else '+'} {abs(value)} {name}" for value, name in _terms(constraint)]
        yield from _in_lines([f"c{number}:", *(words or ["0 x1"]), f">= {constraint.least}"])
    if integers := {name: largest for name, largest in model.extras.items() if largest > 1}:
        yield "Bounds"
        yield from (f" 0 <= {name} <= {largest}" for name, largest in integers.items())
        yield "Generals"
        yield from _in_lines(list(integers))
    yield "Binaries"
    yield from _in_lines(weights + [name for name in model.extras if name not in integers])
    yield "End"


def _mps(model: LinearModel, comments: list[str]) -> Iterator[str]:
    """Fixed MPS without spaces in its names, which is valid as free MPS too."""
    if max(model.n, len(model.constraints), len(model.extras)) >= 10 ** (_MPS_NAME - 1):
        raise InputError(f"its names don't fit in the {_MPS_NAME} characters that MPS gives them: write .lp")
    short = {name: f"z{place}" for place, name in enumerate(model.extras, 1) if len(name) > _MPS_NAME}

    def entry(first: str, second: str, value: int, kind: str = "") -> str:
        first, second = short.get(first, first), short.get(second, second)
        return f" {kind:2} {first:{_MPS_NAME}}  {second:{_MPS_NAME}}  {value:{_MPS_NUMBER}}"

    numbered = list(enumerate(model.constraints, 1))
    yield from (f"* {part}" for comment in comments for part in textwrap.wrap(comment, _MPS_LINE - 2))
    yield from ("NAME          binperc", "ROWS", " N  nothing")
    yield from (f" G  c{number}" for number, _ in numbered)
    yield from ("COLUMNS", "    MARKER    'MARKER'                 'INTORG'")
    rows = [(f"c{number}", c.coefficients) for number, c in numbered if c.coefficients is not None]
    uses = defaultdict[str, list[str]](list)
    for number, constraint in numbered:
        for name, value in constraint.extra.items():
            uses[name].append(entry(name, f"c{number}", value))
    for i in range(model.n):
        yield entry(f"x{i + 1}", "nothing", 0)
        yield from (entry(f"x{i + 1}", name, int(row[i])) for name, row in rows if row[i])
        yield from uses[f"x{i + 1}"]
    yield from (line for name in model.extras for line in uses[name])
    yield from ("    MARKER    'MARKER'                 'INTEND'", "RHS")
    yield from (entry("RHS", f"c{number}", constraint.least) for number, constraint in numbered)
    yield "BOUNDS"
    largest = {f"x{i + 1}": 1 for i in range(model.n)} | model.extras
    yield from (entry("BND", name, value, "UP") for name, value in largest.items())
    yield "ENDATA"
