"""The listed values of attributes. Generated from semconv/ by `make generate`. Do not edit."""

from enum import StrEnum


class Level(StrEnum):
    """The values of `gen_ai.work.level`."""

    RUN = "run"
    SUBRUN = "subrun"
    TOOL = "tool"


class FinishReason(StrEnum):
    """The values of `gen_ai.work.finish_reason`."""

    SUCCESS = "success"
    ERROR = "error"
    LIMIT = "limit"
    REFUSED = "refused"
    CANCELLED = "cancelled"
    PAUSED = "paused"


class ClaimStatus(StrEnum):
    """The values of `gen_ai.work.claim.status`."""

    DONE = "done"
    IN_PROGRESS = "in_progress"
    NEEDS_INPUT = "needs_input"
    ANSWERED = "answered"
    NOTHING_TO_DO = "nothing_to_do"
    GAVE_UP = "gave_up"


class ClaimSource(StrEnum):
    """The values of `gen_ai.work.claim.source`."""

    EXPLICIT = "explicit"
    MESSAGE = "message"


class Expectation(StrEnum):
    """The values of `gen_ai.work.expectation`."""

    REQUIRED = "required"
    OPTIONAL = "optional"
    FORBIDDEN = "forbidden"


class ObservationStatus(StrEnum):
    """The values of `gen_ai.work.observation.status`."""

    COMPLETE = "complete"
    PARTIAL = "partial"
    NONE = "none"


class GapCause(StrEnum):
    """The values of `gen_ai.work.observation.gap_causes`."""

    SUBPROCESS = "subprocess"
    UNKNOWN_CLIENT = "unknown_client"
    AMBIGUOUS_REQUEST = "ambiguous_request"
    NO_REPORT = "no_report"
    REMOTE_WORK = "remote_work"
    OPAQUE_WRITE = "opaque_write"
    UNCONFIRMED_WRITE = "unconfirmed_write"
    UNSEEN_WRITE = "unseen_write"
    OVERLAP = "overlap"
    UNREADABLE = "unreadable"
    UNFINISHED_WORK = "unfinished_work"
    EARLIER_WORK = "earlier_work"
    NOT_OBSERVED = "not_observed"
    OUTSIDE_SCOPE = "outside_scope"
    UNANSWERED_CHECK = "unanswered_check"
    MISSING_CLAIM = "missing_claim"
    INTERRUPTED = "interrupted"
    UNSUPPORTED_VERSION = "unsupported_version"
    BAD_CONFIGURATION = "bad_configuration"
    TEMPORARY_FILE = "temporary_file"
    UNFOLLOWED_LOOP = "unfollowed_loop"
    FAULT = "fault"
    OTHER = "other"


class WarningCode(StrEnum):
    """The values of `gen_ai.work.warning.code`."""

    MISSING_PLACE = "missing_place"
    FAR_LESS = "far_less"
    NOTHING_CHANGED = "nothing_changed"
    REPLY_DISAGREES = "reply_disagrees"
    REPEATED_WRITE = "repeated_write"
    WRITE_NOT_KEPT = "write_not_kept"
    EMPTIED = "emptied"
    MUTED_TEST = "muted_test"
    UNBACKED_CLAIM = "unbacked_claim"
    HARNESS_ONLY = "harness_only"


class EffectKind(StrEnum):
    """The values of `gen_ai.work.effect.kinds`."""

    FILE = "file"
    GIT = "git"
    DB = "db"
    HTTP = "http"
    MESSAGE = "message"
    CUSTOM = "custom"


class Evidence(StrEnum):
    """The values of `gen_ai.work.effect.evidence`."""

    READ_BACK = "read_back"
    ACKNOWLEDGED = "acknowledged"


class CheckStatus(StrEnum):
    """The values of `gen_ai.work.check.statuses`."""

    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"


class Verdict(StrEnum):
    """The values of `gen_ai.work.verdict`."""

    VERIFIED = "verified"
    CHANGED = "changed"
    NO_CHANGE = "no_change"
    ZERO_EFFECT = "zero_effect"
    CONTRADICTED = "contradicted"
    FORBIDDEN_EFFECT = "forbidden_effect"
    STOPPED_SHORT = "stopped_short"
    INCOMPLETE = "incomplete"
    FAILED = "failed"
    PAUSED = "paused"
    UNKNOWN = "unknown"


class Acceptance(StrEnum):
    """The values of `gen_ai.work.acceptance.status`."""

    ACCEPTED = "accepted"
    PARTIAL = "partial"
    REJECTED = "rejected"
    NOT_ASSESSED = "not_assessed"


class ArtifactState(StrEnum):
    """The values of `gen_ai.work.review.artifact_states`."""

    UNCHANGED = "unchanged"
    CHANGED = "changed"
    MISSING = "missing"
    DELIVERED = "delivered"
    DRAFT = "draft"
    UNCHECKED = "unchecked"


class ReceiptSource(StrEnum):
    """The values of `gen_ai.work.receipt.source`."""

    WRAPPER = "wrapper"
    TOOL = "tool"
    HOOK = "hook"


class Support(StrEnum):
    """The values of `gen_ai.work.statement.results`."""

    CONTRADICTED = "contradicted"
    UNVERIFIED = "unverified"
    SUPPORTED = "supported"
