"""The figures, tables and claims of the two papers, computed through binperc's public functions."""
