"""What an accepted request did, from its purpose and its reply."""

from effectspan.observers.http.bodies import fields_of
from effectspan.observers.http.failures import stated_in
from effectspan.observers.http.housekeeping import says_dry_run
from effectspan.observers.http.intent import operation_of
from effectspan.observers.http.posts import shows_a_read, shows_a_write
from effectspan.observers.http.purpose import Purpose
from effectspan.observers.http.reply import Reply, Sign
from effectspan.observers.http.request import Request
from effectspan.observers.verbs import COMPUTING, verb_of


def judged(request: Request, reply: Reply, purpose: Purpose, *, only_reads: bool = False) -> Sign | None:
    """None if it may be a read or a write. `only_reads` is whether a declared read tool sent it."""
    stated = stated_in(reply, request)
    if stated is Sign.NOTHING:
        return stated
    if says_dry_run(request.fields) or says_dry_run(fields_of(reply.document)):
        return Sign.DOUBT
    is_meant_to_write = purpose is Purpose.WRITE or (
        purpose is Purpose.LIKELY_WRITE and verb_of(operation_of(request)) in COMPUTING
    )
    if not is_meant_to_write and shows_a_read(request, reply):
        # The counts in a search's results may be anyone's.
        return None if stated is Sign.WRITTEN else Sign.NOTHING
    if purpose is not Purpose.UNCLEAR or reply.status == 201:
        return stated or Sign.WRITTEN
    if only_reads:
        return None
    return stated or (Sign.WRITTEN if shows_a_write(request, reply) else None)
