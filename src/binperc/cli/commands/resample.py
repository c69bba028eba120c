from pathlib import Path
from typing import Annotated

from typer import Option

from binperc.cli import options, reading
from binperc.cli.output import print_json


@reading.reads_instances
def resample(
    load: reading.Loader,
    file: options.File,
    correlation: Annotated[float, Option(help="Of each new entry with the old one, from 0 to 1.")],
    out: Annotated[Path, Option(metavar="FILE", help=".npz, .mat, .csv, .tsv or .txt.")],
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Draw an instance's patterns partly anew, and keep its labels.

    The new patterns are ρX + √(1 − ρ²) X̃ for a Gaussian X̃, which one seed keeps the same for every ρ. Entries ±1 are
    instead drawn anew with the probability 1 − ρ.

    \b
    Example:
      binperc resample a.npz --correlation 0.99 --out b.npz
    """
    from binperc.files.instances import save_instance
    from binperc.model import resampling

    resampling.checked_correlation(correlation)
    load.require_safe(out, file)
    other = resampling.resample(load(file), correlation=correlation, seed=seed)
    save_instance(other, out)
    if json:
        about = {"saved": str(out), "activation": str(other.activation), "n": other.n, "p": other.p}
        print_json(about | {"correlation": correlation, "seed": seed})
    else:
        about_it = f"{other.activation}, {other.p} patterns, {other.n} weights"
        print(f"saved {out}: {about_it}, at correlation {correlation:.12g} with {file}")
