"""What a program in any language says of its own run: a word, and perhaps a reason, in a file."""

from pathlib import Path

from effectspan.model.facts import Claim
from effectspan.model.gaps import Gap, Reach
from effectspan.model.text import printable
from effectspan.model.values import ClaimSource, ClaimStatus, FinishReason, GapCause
from effectspan.parsing import charsets
from effectspan.runs.run_recorder import RunRecorder

VARIABLE = "EFFECTSPAN_OUTCOME"
FILE_NAME = "outcome"

_ENDINGS = (FinishReason.PAUSED, FinishReason.LIMIT, FinishReason.REFUSED)
_MAX_BYTES = 2**16
_UNREADABLE = f"the first word in {VARIABLE} is none of {', '.join((*ClaimStatus, *_ENDINGS))}"


def apply(file: Path, run: RunRecorder) -> None:
    """It beats whatever was read from the program's output."""
    if not file.is_file():
        return
    with file.open("rb") as stream:
        content = stream.read(_MAX_BYTES)
    words = charsets.decode(content).split()
    if not words:
        return
    word, reason = words[0].rstrip(":").lower(), " ".join(words[1:])
    if word in _ENDINGS:
        run.stated_finish_reason = FinishReason(word)
    elif word in tuple(ClaimStatus):
        run.claim = Claim(ClaimStatus(word), ClaimSource.EXPLICIT, printable(reason))
    else:
        run.operation.note_gap(Gap(GapCause.MISSING_CLAIM, _UNREADABLE, reach=Reach.VERDICT))
