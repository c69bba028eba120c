"""Two shortcuts of a long cooling in int8: decided weights leave it, and the matrix's rounding is cancelled."""

import numpy as np

from binperc.model.alphabet import Alphabet
from binperc.operators.int8.passes import Int8Passes
from binperc.operators.passes import Passes
from binperc.solvers.sites.beliefs import Beliefs, Sites
from binperc.support.arrays import Floats

# A weight is decided when its variance is below both of these: |h| > 3.8, and a share of V. Hardly one in 10,000
# such would flip again, and looser limits left more rows violated.
_DECIDED, _DECIDED_SHARE_OF_V = 0.002, 0.3
_LOOK_EVERY, _WORTH_A_COPY = 8, 0.15  # iterations; the share of the columns that must be ready to leave
_PAYING = 4  # iterations; a copy costs as much as so many passes over the columns that leave
_SHORTEST = 60  # iterations; a shorter cooling gains nothing from either shortcut
_MOST_WEIGHTS = 30_000  # at N = 64,000, weights that leave double the rows that the repair has to mend
_FEWEST_COLUMNS = 256  # fewer cost next to nothing
FULL_AT_THE_END = 3  # iterations, so that the repair knows how certain every weight has become
_GROWTH_MEANWHILE = 4  # of the fields of weights that come back; as they left, they would triple V

# Rounding moves a field by 0.009 at any N, and a flip by 2/√N. Below this V few weights change any more.
_CANCEL_BELOW, _FEWEST_TO_CANCEL = 0.02, 4000  # V; weights


class Undecided:
    """The weights that are still cooled. Beliefs are about these alone, until `revise` brings the others back."""

    def __init__(self, passes: Passes, alphabet: Alphabet, sites: Sites, beliefs: Beliefs, length: int) -> None:
        self._sites, self._n = sites, beliefs.means.shape[1]
        is_one_vector = len(beliefs.means) == 1  # the sites of a pair hold each other to a number of differences
        self._passes = passes if isinstance(passes, Int8Passes) and is_one_vector and length >= _SHORTEST else None
        self._may_leave = alphabet.norm is None and self._n <= _MOST_WEIGHTS  # a norm needs all in its sum
        self._unit = alphabet.spacing**2 / 4
        self._will_cancel = self._n >= _FEWEST_TO_CANCEL
        self._columns, self.share = np.arange(self._n), 1.0
        self._fields, self._magnetizations = beliefs.fields, beliefs.magnetizations  # of all, when some last left

    def fields(self, beliefs: Beliefs) -> Floats:
        """Of all weights."""
        return self._among_all(beliefs.fields, self._fields)

    def magnetizations(self, beliefs: Beliefs) -> Floats:
        return self._among_all(beliefs.magnetizations, self._magnetizations)

    def _among_all(self, values: Floats, earlier: Floats) -> Floats:
        if self.share == 1:
            return values
        earlier[..., self._columns] = values
        return earlier

    def revise(self, beliefs: Beliefs, left: int) -> Beliefs:
        """After an iteration, with so many left."""
        if self._passes is None:
            return beliefs
        variance = beliefs.variance * self.share
        if self._will_cancel and variance < _CANCEL_BELOW and left:
            self._passes.cancel_rounding(self._sites.decide(self.fields(beliefs)).weights)
            self._will_cancel = False
        if left == FULL_AT_THE_END and self.share < 1:
            self._fields = _GROWTH_MEANWHILE * self._fields
            fields, self._columns, self.share = self.fields(beliefs), np.arange(self._n), 1.0
            self._passes.widen()
            return self._sites.believe(fields, fields, 0.0)
        if left % _LOOK_EVERY or left <= FULL_AT_THE_END or not self._may_leave or len(self._columns) < _FEWEST_COLUMNS:
            return beliefs
        if variance < _CANCEL_BELOW:  # fewer weights could not mend the rows that the exact pass has moved
            return beliefs
        variances = (beliefs.squares - beliefs.means**2)[0]
        kept = np.flatnonzero(variances > self._unit * min(_DECIDED, _DECIDED_SHARE_OF_V * variance))
        if not 0 < len(kept) < (1 - max(_WORTH_A_COPY, _PAYING / left)) * len(self._columns):
            return beliefs
        self._fields, self._magnetizations = self.fields(beliefs), self.magnetizations(beliefs).copy()
        self._columns, self.share, fields = self._columns[kept], len(kept) / self._n, beliefs.fields.take(kept, axis=-1)
        self._passes.narrow(kept)
        return self._sites.believe(fields, fields, 0.0)
