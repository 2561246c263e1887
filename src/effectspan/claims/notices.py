"""A provider's error, or a framework's notice of a limit, that stands where the agent's answer should."""

import re

from effectspan.model.values import FinishReason
from effectspan.parsing.patterns import any_of

_LONGEST = 2000  # characters
_FIRST_WORDS = 200
_BUDGET = (
    r"(?:iterations?|steps?|turns?|rounds?|retries|recursion|requests?|(?:tool|model|function|llm)[ _]calls?"
    r"|(?:output )?tokens?|messages|budget|(?:execution )?time|context(?: window| length)?)"
)
_SPEAKER = r"(?:(?:the )?(?:agent|run|execution|task|crew|workflow|model|claude's response|response) |i )?"
_LIMIT = re.compile(
    rf"(?:\w*(?:error|exceeded|exception): |warning: |stopped: )?{_SPEAKER}(?:"
    rf"(?:was |has been |has )?(?:stopped|terminated|halted|aborted)\b.{{0,40}}"
    rf"(?:{_BUDGET} limit|max\w*[ _].{{0,12}}{_BUDGET})"
    rf"|(?:have |has )?(?:reached|exceeded|hit) (?:the |its |my )?"
    rf"(?:max\w*[ _].{{0,20}}{_BUDGET}|.{{0,10}}{_BUDGET} limit)"
    rf"|(?:max\w*[ _](?:number of |allowed )?{_BUDGET}|(?:[\w']+ )?{_BUDGET} limits?)(?: of \d+| \(?\d+\)?)?"
    r" (?:was |has been )?(?:reached|exceeded)"
    r")|sorry, need more steps to process|prompt is too long|the next request would exceed the \w+_limit"
    r"|(?:api error: )?claude's response exceeded|.{0,80}\bcontext_length_exceeded"
)
_ERROR = any_of(
    r"^(?:error: )?(?:api error\b ?[:(\d]|error code: \d{3}|request timed out\.?$|(?:connection|execution) error\.?$)",
    r"^(?:error: )?(?:[\w.]+\.)?\w*(?:api|ratelimit|authentication|badrequest|server|connection|timeout|unavailable"
    r"|overloaded|throttling|permissiondenied|modelhttp|resourceexhausted)\w*(?:error|exception)(?::|\()",
    r"^(?:error:? )?(?:http )?(?:429|5\d\d):? (?:too many|internal|bad gateway|service un|gateway time|resource.exh"
    r"|overloaded|unavailable|rate limit|\{)",
    r"^(?:error: )?(?:rate limit (?:reached|exceeded)|overloaded\.?$|internal server error|service unavailable"
    r"|invalid api key|incorrect api key|credit balance is too low|not logged in\b.{0,20}/login"
    r"|you exceeded your current quota|(?:the )?model is (?:currently )?overloaded|stream (?:error|disconnected))",
    r"^(?:claude (?:ai )?usage|\d+-hour|weekly|session|usage) limit reached",
    r"^you've (?:hit|reached) your (?:\w+ )?limit",
    r"^(?:error (?:in generating|while generating|during llm|calling (?:the )?(?:model|llm)))",
    r"^(?:model|llm) call failed",
    r"^an error occurred \(\w+exception\) when calling the (?:converse|invokemodel)",
    r"""^\{.{0,60}["'](?:overloaded_error|rate_limit_\w+|api_error|invalid_request_error|insufficient_quota)["']""",
)


def ending_noticed(text: str) -> FinishReason | None:
    """How the run ended, if the text is such a notice. One that only discusses an error doesn't start like one."""
    if len(text) > _LONGEST:
        return None
    start = " ".join(text[:_FIRST_WORDS].lower().replace("\u2019", "'").split()).lstrip("*[(⚠\ufe0f❌ ")
    if _LIMIT.match(start):
        return FinishReason.LIMIT
    return FinishReason.ERROR if _ERROR.match(start) else None
