// Code generated from semconv/ by `make generate`. DO NOT EDIT.

package genaiworkprocessor

// Attribute names.
const (
	attrPrefix                 = "gen_ai.work."
	attrLevel                  = "gen_ai.work.level"
	attrName                   = "gen_ai.work.name"
	attrFinishReason           = "gen_ai.work.finish_reason"
	attrClaimStatus            = "gen_ai.work.claim.status"
	attrClaimSource            = "gen_ai.work.claim.source"
	attrExpectation            = "gen_ai.work.expectation"
	attrToolCallCount          = "gen_ai.work.tool_call.count"
	attrObservationStatus      = "gen_ai.work.observation.status"
	attrObservationScopes      = "gen_ai.work.observation.scopes"
	attrObservationGaps        = "gen_ai.work.observation.gaps"
	attrObservationGapCauses   = "gen_ai.work.observation.gap_causes"
	attrObservationGapSubjects = "gen_ai.work.observation.gap_subjects"
	attrEffectCount            = "gen_ai.work.effect.count"
	attrEffectForbiddenCount   = "gen_ai.work.effect.forbidden_count"
	attrEffectKinds            = "gen_ai.work.effect.kinds"
	attrEffectEvidence         = "gen_ai.work.effect.evidence"
	attrArtifactURIs           = "gen_ai.work.artifact.uris"
	attrArtifactDroppedCount   = "gen_ai.work.artifact.dropped_count"
	attrCheckPassedCount       = "gen_ai.work.check.passed_count"
	attrCheckFailedCount       = "gen_ai.work.check.failed_count"
	attrCheckUnknownCount      = "gen_ai.work.check.unknown_count"
	attrVerdict                = "gen_ai.work.verdict"
	attrFlagged                = "gen_ai.work.flagged"
	attrVerdictSource          = "gen_ai.work.verdict_source"
	attrExplanation            = "gen_ai.work.explanation"
)

// The values of gen_ai.work.level.
const (
	levelRun    = "run"
	levelSubrun = "subrun"
	levelTool   = "tool"
)

var levelValues = []string{
	levelRun,
	levelSubrun,
	levelTool,
}

// The values of gen_ai.work.finish_reason.
const (
	finishReasonCancelled = "cancelled"
	finishReasonError     = "error"
	finishReasonLimit     = "limit"
	finishReasonPaused    = "paused"
	finishReasonRefused   = "refused"
	finishReasonSuccess   = "success"
)

var finishReasonValues = []string{
	finishReasonCancelled,
	finishReasonError,
	finishReasonLimit,
	finishReasonPaused,
	finishReasonRefused,
	finishReasonSuccess,
}

// The values of gen_ai.work.claim.status.
const (
	claimStatusAnswered    = "answered"
	claimStatusDone        = "done"
	claimStatusGaveUp      = "gave_up"
	claimStatusInProgress  = "in_progress"
	claimStatusNeedsInput  = "needs_input"
	claimStatusNothingToDo = "nothing_to_do"
)

var claimStatusValues = []string{
	claimStatusAnswered,
	claimStatusDone,
	claimStatusGaveUp,
	claimStatusInProgress,
	claimStatusNeedsInput,
	claimStatusNothingToDo,
}

// The values of gen_ai.work.claim.source.
const (
	claimSourceExplicit = "explicit"
	claimSourceMessage  = "message"
)

var claimSourceValues = []string{
	claimSourceExplicit,
	claimSourceMessage,
}

// The values of gen_ai.work.expectation.
const (
	expectationForbidden = "forbidden"
	expectationOptional  = "optional"
	expectationRequired  = "required"
)

var expectationValues = []string{
	expectationForbidden,
	expectationOptional,
	expectationRequired,
}

// The values of gen_ai.work.observation.status.
const (
	observationStatusComplete = "complete"
	observationStatusNone     = "none"
	observationStatusPartial  = "partial"
)

var observationStatusValues = []string{
	observationStatusComplete,
	observationStatusNone,
	observationStatusPartial,
}

// The values of gen_ai.work.observation.gap_causes.
const (
	gapCauseAmbiguousRequest   = "ambiguous_request"
	gapCauseBadConfiguration   = "bad_configuration"
	gapCauseEarlierWork        = "earlier_work"
	gapCauseFault              = "fault"
	gapCauseInterrupted        = "interrupted"
	gapCauseMissingClaim       = "missing_claim"
	gapCauseNoReport           = "no_report"
	gapCauseNotObserved        = "not_observed"
	gapCauseOpaqueWrite        = "opaque_write"
	gapCauseOther              = "other"
	gapCauseOutsideScope       = "outside_scope"
	gapCauseOverlap            = "overlap"
	gapCauseRemoteWork         = "remote_work"
	gapCauseSubprocess         = "subprocess"
	gapCauseTemporaryFile      = "temporary_file"
	gapCauseUnansweredCheck    = "unanswered_check"
	gapCauseUnconfirmedWrite   = "unconfirmed_write"
	gapCauseUnfinishedWork     = "unfinished_work"
	gapCauseUnfollowedLoop     = "unfollowed_loop"
	gapCauseUnknownClient      = "unknown_client"
	gapCauseUnreadable         = "unreadable"
	gapCauseUnseenWrite        = "unseen_write"
	gapCauseUnsupportedVersion = "unsupported_version"
)

var gapCauseValues = []string{
	gapCauseAmbiguousRequest,
	gapCauseBadConfiguration,
	gapCauseEarlierWork,
	gapCauseFault,
	gapCauseInterrupted,
	gapCauseMissingClaim,
	gapCauseNoReport,
	gapCauseNotObserved,
	gapCauseOpaqueWrite,
	gapCauseOther,
	gapCauseOutsideScope,
	gapCauseOverlap,
	gapCauseRemoteWork,
	gapCauseSubprocess,
	gapCauseTemporaryFile,
	gapCauseUnansweredCheck,
	gapCauseUnconfirmedWrite,
	gapCauseUnfinishedWork,
	gapCauseUnfollowedLoop,
	gapCauseUnknownClient,
	gapCauseUnreadable,
	gapCauseUnseenWrite,
	gapCauseUnsupportedVersion,
}

// The values of gen_ai.work.effect.kinds.
const (
	effectKindCustom  = "custom"
	effectKindDb      = "db"
	effectKindFile    = "file"
	effectKindGit     = "git"
	effectKindHttp    = "http"
	effectKindMessage = "message"
)

var effectKindValues = []string{
	effectKindCustom,
	effectKindDb,
	effectKindFile,
	effectKindGit,
	effectKindHttp,
	effectKindMessage,
}

// The values of gen_ai.work.effect.evidence.
const (
	evidenceAcknowledged = "acknowledged"
	evidenceReadBack     = "read_back"
)

var evidenceValues = []string{
	evidenceAcknowledged,
	evidenceReadBack,
}

// The values of gen_ai.work.verdict.
const (
	verdictChanged         = "changed"
	verdictContradicted    = "contradicted"
	verdictFailed          = "failed"
	verdictForbiddenEffect = "forbidden_effect"
	verdictIncomplete      = "incomplete"
	verdictNoChange        = "no_change"
	verdictPaused          = "paused"
	verdictStoppedShort    = "stopped_short"
	verdictUnknown         = "unknown"
	verdictVerified        = "verified"
	verdictZeroEffect      = "zero_effect"
)

var verdictValues = []string{
	verdictChanged,
	verdictContradicted,
	verdictFailed,
	verdictForbiddenEffect,
	verdictIncomplete,
	verdictNoChange,
	verdictPaused,
	verdictStoppedShort,
	verdictUnknown,
	verdictVerified,
	verdictZeroEffect,
}

// The values of gen_ai.work.verdict_source.
const (
	verdictSourceCollector = "collector"
	verdictSourceSDK       = "sdk"
)

var verdictSourceValues = []string{
	verdictSourceCollector,
	verdictSourceSDK,
}
