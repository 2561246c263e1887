"""What a run's final message gives it: a claim, statements, an ending, or a doubt."""

from dataclasses import dataclass, replace

from effectspan.claims.reader import MessageReading, read_message
from effectspan.claims.recall import Memory, Recall
from effectspan.claims.statements import Statement, read_statements
from effectspan.model.gaps import REPEATED_CLAIM, UNREAD_MESSAGE, Gap
from effectspan.model.values import ClaimStatus, FinishReason
from effectspan.runs.conversation import ConversationTurn
from effectspan.settings import ClaimReader
from effectspan.store.folder import Store


@dataclass(frozen=True, slots=True)
class FinalMessage:
    """A final message, read in the light of its conversation."""

    status: ClaimStatus | None
    statements: list[Statement]
    memory: Memory
    ending: FinishReason | None = None
    doubt: Gap | None = None
    """Why it doesn't tell whether an effect is owed."""

    def as_a_part(self) -> "FinalMessage":
        """For the run around this one, which hears of the ending with those of its other parts."""
        return replace(self, ending=None)


def read_final_message(
    text: str, reader: ClaimReader | None, conversation: ConversationTurn | None, store: Store | None
) -> FinalMessage:
    """`reader` is the user's own, which gives the status."""
    reading = read_message(text)
    memory, prompt = (conversation.memory(store), conversation.prompt) if conversation else (Memory(), None)
    if reading.ending:  # After a limit, no claim is made, so the work is still owed.
        status = ClaimStatus.GAVE_UP if reading.ending is FinishReason.ERROR else None
        return FinalMessage(status, [], memory, reading.ending)
    stated = reader(text) if reader else reading.status
    status, doubt = _in_context(None if stated is None else ClaimStatus(stated), reading, memory, prompt)
    return FinalMessage(status, read_statements(text), memory, doubt=doubt)


def _in_context(
    status: ClaimStatus | None, reading: MessageReading, memory: Memory, prompt: str | None
) -> tuple[ClaimStatus | None, Gap | None]:
    if status is None and reading.is_unread:
        return None, UNREAD_MESSAGE
    recall = memory.recall(reading.reports, prompt) if memory and status is ClaimStatus.DONE else Recall.NEW
    if recall is Recall.MENTIONED:
        return ClaimStatus.ANSWERED, None
    return status, REPEATED_CLAIM if recall is Recall.REPEATED else None
