"""Reading and writing instances and weights."""
