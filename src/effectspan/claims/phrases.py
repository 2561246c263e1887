"""Small tools for writing lists of words and phrases."""

ADVERBS = r"(?:(?:now|just|also|then|all|both|first|since|therefore|gone ahead and|went ahead and|\w{2,20}ly) ){0,3}"
INTERJECTION = r"(?:(?:ok|okay|yes|sure|great|perfect|alright|got it|good catch)[,:! —-]{1,3})?"


def words(text: str) -> frozenset[str]:
    """The set of the words in a text, which are separated by white space."""
    return frozenset(text.split())
