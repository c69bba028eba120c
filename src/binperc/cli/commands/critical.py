from typing import Annotated

from typer import Argument, Option

from binperc.cli.commands.thresholds import Clones
from binperc.cli.options import Alphabet, Json, Labels, Norm, Planting, Prior, listed, numbers
from binperc.cli.output import print_json, progress_bars


def critical(
    family: Annotated[str, Argument(metavar="FAMILY", help="An activation's name, such as symmetric or sign.")],
    alpha: Annotated[float, Option(help="The α at which the threshold is to lie.")],
    threshold: Annotated[str, Option(metavar="KEY", help="Any key of `thresholds --json`.")] = "capacity",
    bounds: Annotated[str | None, Option(metavar="LOW,HIGH", help="By default all that the family accepts.")] = None,
    parameter: Annotated[str | None, Option(help="The one that varies, if there are several: gamma, edge2.")] = None,
    labels: Labels = None,
    clones: Clones = None,
    alphabet: Alphabet = None,
    norm: Norm = None,
    prior: Prior = None,
    planting: Planting = None,
    json: Json = False,
) -> None:
    """The parameter at which a threshold equals a given α.

    \b
    Examples:
      binperc critical symmetric --alpha 0.5
      binperc critical symmetric --alpha 2 --alphabet -1,0,1 --norm 0.5
      binperc critical sign --alpha 0.5 --threshold algorithmic_limit --json
      binperc critical steps:-0.3,0.9,1.1 --parameter edge3 --alpha 0.97 --bounds 1,2
    """
    from binperc.reports.critical import critical_parameter
    from binperc.reports.family import as_family
    from binperc.reports.rows import Row
    from binperc.reports.threshold_keys import checked_key

    with progress_bars() as bar:
        found = critical_parameter(
            family,
            alpha=alpha,
            threshold=threshold,
            bounds=None if bounds is None else numbers("bounds", bounds.replace(":", ",")),
            labels=labels,
            clones=clones,
            alphabet=listed("--alphabet", alphabet),
            norm=norm,
            prior=listed("--prior", prior),
            planting=planting,
            parameter=parameter,
            progress=bar("thresholds"),
        )
    if json:
        asked = {"parameter": as_family(family, parameter).parameter, "alpha": alpha}
        print_json(asked | Row(checked_key(threshold), None, found).as_json() | {"name": found.quantity})
    else:
        print(found)
