"""Every error that binperc raises on purpose."""


class BinpercError(Exception):
    """Base of binperc's errors. The message is one line, and says what to change."""


class InputError(BinpercError, ValueError):
    """An argument or a file is not valid."""


class UnsupportedError(InputError):
    """The quantity is not defined, or not implemented, for this activation or these options."""


class OutOfRangeError(InputError):
    """The request is valid, but lies outside the range in which binperc can give a right answer."""


class TooLargeError(InputError):
    """The request would not fit in this machine's memory."""


class ConvergenceError(BinpercError):
    """A computation did not converge, so there is no number to return."""


class NotProvedError(BinpercError):
    """A claim could not be proved, or a certificate does not prove its claim."""


class DeviceError(BinpercError):
    """There is no GPU to be had, or it has failed a check."""
