"""What a search for one vector of weights may seek. Each objective has a file, and a line in `named`."""
