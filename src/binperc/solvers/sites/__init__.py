"""The weights' side of message passing: what the fields say of the weights."""
