from pathlib import Path
from typing import Annotated, cast

from typer import Option

from binperc.cli.options import Json, Labels, Patterns, Planted, Seed, Spec
from binperc.cli.output import print_json


def generate(
    spec: Spec,
    n: Annotated[int, Option(help="The number of weights.")],
    alpha: Annotated[float, Option(help="Patterns per weight.")],
    out: Annotated[Path, Option(metavar="FILE", help=".npz, or .mat, .csv, .tsv or .txt without the teacher.")],
    seed: Seed = 0,
    planted: Planted = False,
    noise: Annotated[float, Option(help="The probability that a teacher's label is flipped.")] = 0.0,
    field_noise: Annotated[float, Option(help="The deviation of a Gaussian added to the teacher's fields.")] = 0.0,
    patterns: Patterns = "gaussian",
    labels: Labels = None,
    json: Json = False,
) -> None:
    """Draw a random instance and save it.

    \b
    Examples:
      binperc generate square-wave:1.5 --n 2000 --alpha 0.7 --seed 1 --out a.npz
      binperc generate sign --n 2000 --alpha 2.7 --planted --noise 0.05 --out noisy.npz
    """
    from binperc.files.instances import save_instance
    from binperc.files.paths import require_replaceable
    from binperc.model.drawing import random_instance
    from binperc.model.ensemble import NUMERIC_OPTIONS, OPTIONS, Recipe
    from binperc.model.instance import recipe_of

    require_replaceable(out)
    instance = random_instance(
        spec,
        n=n,
        alpha=alpha,
        seed=seed,
        planted=planted,
        patterns=patterns,
        labels=labels,
        noise=noise,
        field_noise=field_noise,
    )
    save_instance(instance, out)
    ensemble = cast(Recipe, recipe_of(instance)).ensemble
    if json:
        about = {"saved": str(out), "activation": str(instance.activation), "n": instance.n, "p": instance.p}
        print_json(about | {"seed": seed, "planted": ensemble.planted} | OPTIONS | ensemble.options)
    else:
        kind = ", planted" if ensemble.planted else ""
        for name, value in ensemble.options.items():
            kind += f", {name.replace('_', ' ')} {value:{'g' if name in NUMERIC_OPTIONS else ''}}"
        print(f"saved {out}: {instance.activation}, {instance.p} patterns, {instance.n} weights{kind}")
