"""`check_certificate`: prove a claim again from its witness, with no search and no floating-point theory."""

from binperc.certificates.certificate import Certificate, from_dict, read_certificate
from binperc.errors import NotProvedError
from binperc.files.paths import FileName


def check_certificate(certificate: Certificate | FileName) -> Certificate:
    """Prove a certificate again, or the one in a file, and return it. It needs the extra `certify`.

    Raises `NotProvedError` if the witness doesn't prove the bounds, or the file's statement says anything else.
    A damaged file, or one that asks for too much work, raises `InputError`.

    >>> import binperc as bp
    >>> certificate = bp.certify("symmetric:1", "annealed_capacity")
    >>> bp.check_certificate(certificate) == certificate
    True
    """
    from binperc.certificates import balls, proofs  # they need python-flint

    if isinstance(certificate, Certificate):
        claimed, statement = from_dict(certificate.to_dict()), None
    else:
        claimed, statement = read_certificate(certificate)
    try:
        with balls.working_precision():
            found = proofs.enclosure(claimed.claim, claimed.activation, claimed.labels, claimed.witness)
            balls.require(
                balls.ball(claimed.low) <= found <= balls.ball(claimed.high),
                f"its witness gives {found.str(16)}, which is not within [{claimed.low}, {claimed.high}]",
            )
        balls.require(balls.are_narrow(claimed.low, claimed.high), "its bounds must agree to 10 digits")
        if statement is not None and statement.split() != claimed.statement.split():
            raise NotProvedError("its statement is not the one that its other fields give, so one of them was edited")
    except NotProvedError as error:
        raise NotProvedError(
            f"the certificate does not prove {claimed.claim} for {claimed.activation}: {error}"
        ) from None
    return claimed
