from pathlib import Path
from typing import Annotated, Any

from typer import Option

from binperc.cli.options import Alphabet, Json, Labels, Norm, Patterns, Planted, Planting, Prior, Seed, Spec, listed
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
    alphabet: Alphabet = None,
    norm: Norm = None,
    prior: Prior = None,
    planting: Planting = None,
    json: Json = False,
) -> None:
    """Draw a random instance and save it.

    \b
    Examples:
      binperc generate square-wave:1.5 --n 2000 --alpha 0.7 --seed 1 --out a.npz
      binperc generate sign --n 2000 --alpha 2.7 --planted --noise 0.05 --out noisy.npz
      binperc generate sign --n 1000 --alpha 1 --alphabet -1,0,1 --out ternary.npz
    """
    from binperc.files.instances import save_instance
    from binperc.files.paths import require_replaceable
    from binperc.model.drawing import random_instance
    from binperc.model.ensemble import OPTIONS, Ensemble, options_in_words

    require_replaceable(out)
    problem: dict[str, Any] = {"planted": planted, "labels": labels, "noise": noise, "field_noise": field_noise}
    problem |= {"alphabet": listed("--alphabet", alphabet), "norm": norm, "prior": listed("--prior", prior)}
    ensemble = Ensemble.checked(spec, **problem, planting=planting)
    instance = random_instance(spec, n=n, alpha=alpha, seed=seed, patterns=patterns, **problem, planting=planting)
    save_instance(instance, out)
    if json:
        about = {"saved": str(out), "activation": str(instance.activation), "n": instance.n, "p": instance.p}
        print_json(about | {"seed": seed, "planted": ensemble.planted} | OPTIONS | ensemble.options)
    else:
        kind = "".join(f", {words}" for words in ["planted"] * ensemble.planted + options_in_words(ensemble.options))
        print(f"saved {out}: {instance.activation}, {instance.p} patterns, {instance.n} weights{kind}")
