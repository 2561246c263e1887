"""Which of a job's places one run could have been credited with, since its declaration may be newer than its habits."""

import os

from effectspan.habits.places import COMMIT, family_of, is_file, place_of
from effectspan.model.effects import Observation
from effectspan.observers.files.scope import FileScope
from effectspan.observers.scope import TOOL_CALLS


def is_in_sight(place: str, seen: Observation, files: FileScope) -> bool:
    """False for a place that is ignored or outside the scope, or that the run changed without being credited."""
    uncounted = {place_of(uri, files.cwd) for uri in seen.uncounted}
    if place in uncounted or place in map(family_of, uncounted):
        return False
    counts_everything = TOOL_CALLS in seen.scopes
    if not is_file(place):
        return place != COMMIT or counts_everything or bool(files.watch)
    example = os.path.join(files.cwd, place.replace("*", "0"))
    if any(glob.matches(example) for glob in files.expect):
        return True
    return (counts_everything or files.covers(example)) and not any(glob.matches(example) for glob in files.ignore)
