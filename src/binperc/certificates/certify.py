"""`certify`: find a witness in floating point, and prove the claim at it in ball arithmetic."""

from binperc.certificates.certificate import WITNESSES, Certificate, exact_activation, is_planted
from binperc.errors import ConvergenceError, InputError, NotProvedError
from binperc.model.activations import Activation
from binperc.model.ensemble import Ensemble
from binperc.support.spec_syntax import spelled


def certify(
    activation: Activation | str, claim: str, *, clones: int | None = None, labels: str | None = None
) -> Certificate:
    """Prove bounds on a threshold, for weights ±1 and Gaussian patterns. It needs the extra `certify`.

    The result's `low` and `high` agree to 10 digits, and its `statement` says what they mean. A claim that can't be
    proved raises `NotProvedError`.

    Args:
        claim: "annealed_capacity", "capacity" (of the RS equations), "solutions_exist", "overlap_gap" or
            "teacher_threshold".
        clones: for the overlap gap, a whole m ≥ 2. By default the best, as `overlap_gap` finds it.
        labels: in storage, "random" or "positive". By default as is usual for the activation.

    >>> import binperc as bp
    >>> round(bp.certify("square-wave:0.1", "overlap_gap", clones=14).high, 4)
    Decimal('0.0892')
    """
    from binperc.certificates import balls, proofs  # they need python-flint
    from binperc.certificates.guesses.witness import witness_for

    if not isinstance(claim, str):
        raise InputError(f"claim must be one of {', '.join(WITNESSES)}, not {claim!r}")
    claim = spelled("claim", claim, WITNESSES)
    ensemble = Ensemble.checked(exact_activation(activation), planted=is_planted(claim), labels=labels)
    if clones is not None and claim != "overlap_gap":
        raise InputError(f"only overlap_gap has clones: leave them out for {claim}")
    try:
        with balls.working_precision():
            witness = witness_for(claim, ensemble, clones)
            low, high = balls.narrow_bounds(proofs.enclosure(claim, ensemble.activation, ensemble.labels, witness))
    except (NotProvedError, ConvergenceError) as error:
        raise NotProvedError(f"can't prove {claim} for {ensemble.activation}: {error}") from None
    return Certificate(claim, ensemble.activation, ensemble.labels, low, high, witness)
