"""The matrix in floating point, with a variance for each row and column, and the remedies for awkward ones."""
