from binperc.errors import BinpercError


class NotProvedError(BinpercError):
    """A claim could not be proved, or a certificate does not prove its claim."""
