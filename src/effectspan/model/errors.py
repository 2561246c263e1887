class InputError(ValueError):
    """Something that the user gave us can't be used. The message is one line that names the cause."""
