class InputError(ValueError):
    """Something that the user gave us can't be used. The message is one line that names the cause."""


class Unreadable(Exception):
    """A system gave a check no usable answer. The message is exported, so it never quotes a driver's error."""
