"""The table of claims: what each paper says, what we compute, and whether the two agree."""

import pandas as pd

from binperc.errors import BinpercError
from binperc.reports.papers import claims_lifting, claims_planted, claims_solvers, claims_storage
from binperc.reports.papers.lab import Lab
from binperc.reports.sheet import Sheet


def claims(lab: Lab) -> Sheet:
    rows = []
    for module in claims_storage, claims_planted, claims_solvers, claims_lifting:
        for claim in module.CLAIMS:
            try:
                ours, agrees = claim.check(lab) if claim.simulated else claim.check()
                verdict = {True: "agrees", False: "differs", None: "undecided"}[
                    None if agrees is None else bool(agrees)
                ]
            except BinpercError as error:
                ours, verdict = str(error), "not computed"
            rows.append((claim.source, claim.statement, claim.published, ours, verdict))
    sheet = Sheet("Claims")
    sheet.tables[""] = pd.DataFrame(rows, columns=["source", "claim", "published", "ours", "verdict"])
    return sheet
