"""The two ways in which work ends early on purpose."""


class InputError(ValueError):
    """Input that cannot be used. The message is for the user, and names the cause and the remedy."""


class Cancelled(Exception):
    """Raised inside work that was asked to stop."""
