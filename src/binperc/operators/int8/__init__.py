"""The matrix rounded to a byte an entry, with one variance for all rows."""
