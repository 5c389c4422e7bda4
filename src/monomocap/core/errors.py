"""Failures that a user can act on. Their message is one line that names the cause."""


class MonomocapError(Exception):
    """Something outside the input failed, such as a download. The command line exits with 1."""


class InputError(MonomocapError, ValueError):
    """A file or an option is wrong. The command line exits with 2."""
