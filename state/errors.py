"""How a store fails."""


class StoreError(Exception):
    """The message is fit to show, and holds no secret."""


class Unavailable(StoreError):
    """The server is away, full or read-only. A write may or may not have happened."""


class Refused(StoreError):
    """The caller's view is out of date. Nothing was written: reload, and start again."""


class Damaged(StoreError):
    """A part of the model is missing, or is in a format that this release cannot read."""
