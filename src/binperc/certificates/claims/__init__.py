"""A module a claim. Its `enclosure` checks the theorem's hypotheses at a witness, and returns a ball or raises."""
