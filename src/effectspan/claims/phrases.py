"""Small tools for writing lists of words and phrases."""

import re

ADVERBS = r"(?:(?:now|just|also|then|all|both|first|since|therefore|gone ahead and|went ahead and|\w{2,20}ly) ){0,3}"
INTERJECTION = r"(?:(?:ok|okay|yes|sure|great|perfect|alright|got it|good catch)[,:! —-]{1,3})?"


def words(text: str) -> frozenset[str]:
    """The set of the words in a text, which are separated by white space."""
    return frozenset(text.split())


def any_of(*phrases: str) -> re.Pattern[str]:
    """A pattern for any of these phrases. One that starts with a letter or a group starts at a word's start."""
    at_words = [phrase for phrase in phrases if phrase[0].isalpha() or phrase.startswith("(?:")]
    others = [phrase for phrase in phrases if phrase not in at_words]
    return re.compile("|".join([rf"\b(?:{'|'.join(at_words)})", *others] if at_words else others))
