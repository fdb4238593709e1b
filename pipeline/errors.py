"""Failures that a person can act on. Their messages are shown as they are, with no traceback."""


class Failure(Exception):
    """Something outside the call went wrong, such as a server being away."""

    exit_status = 1


class BadInput(Failure):
    """The call, a setting or a file is wrong."""

    exit_status = 2


class Interrupted(Failure):
    """Work has to start again from the store, and nothing is wrong that a person need mend."""
