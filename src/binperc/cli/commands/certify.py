import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from binperc.cli import options
from binperc.cli.output import print_json, print_saved, say
from binperc.errors import InputError, NotProvedError

if TYPE_CHECKING:
    from binperc.certificates.certificate import Certificate

_CLAIMS = "annealed_capacity, capacity, solutions_exist, overlap_gap or teacher_threshold"


def certify(
    spec: Annotated[str | None, Argument(metavar="SPEC", help="An activation, such as square-wave:0.1.")] = None,
    claim: Annotated[str | None, Option(help=f"{_CLAIMS}.")] = None,
    clones: Annotated[int | None, Option(help="Of the overlap gap. By default the best number.")] = None,
    labels: options.Labels = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the certificate, as JSON.")] = None,
    check: Annotated[Path | None, Option(metavar="FILE", help="Prove a saved certificate again.")] = None,
    json: options.Json = False,
) -> None:
    """Prove bounds on a threshold, in ball arithmetic, or check a saved proof.

    With --check the exit status is 1 if the file doesn't prove its claim. It needs the extra `certify`.

    \b
    Examples:
      binperc certify square-wave:0.1 --claim overlap_gap --clones 14 --out gap.json
      binperc certify --check gap.json
    """
    from binperc.certificates.certify import certify as proved
    from binperc.files.paths import require_replaceable

    if check is not None:
        if any(value is not None for value in (spec, claim, clones, labels, out)):
            raise InputError("--check takes everything from its file: leave out SPEC and the other options")
        _check(check, json)
        return
    if spec is None or claim is None:
        raise InputError(f"give an activation and --claim ({_CLAIMS}), or else --check FILE")
    if out is not None:
        require_replaceable(out)
    certificate = proved(spec, claim, clones=clones, labels=labels)
    if out is not None:
        certificate.save(out)
    if json:
        print_json(certificate.to_dict())
        return
    _print_in_words(certificate)
    if out is not None:
        print_saved([out])


def _check(file: Path, json: bool) -> None:
    from binperc.certificates.check import check_certificate

    try:
        certificate = check_certificate(file)
    except NotProvedError as error:
        if json:
            print_json({"proved": False, "reason": str(error)})
        say(str(error))
        raise Exit(1) from None
    if json:
        print_json({"proved": True} | certificate.to_dict())
    else:
        _print_in_words(certificate)


def _print_in_words(certificate: "Certificate") -> None:
    print(f"proved: {certificate.claim} of {certificate.activation}, from {certificate.low:f} to {certificate.high:f}")
    print(f"\n{textwrap.fill(certificate.statement, 100, break_on_hyphens=False, break_long_words=False)}")
