file_format: definition/2
attributes:
  - key: gen_ai.work.level
    type:
      members:
        - id: run
          value: run
          brief: The outermost agent invocation.
          stability: development
        - id: subrun
          value: subrun
          brief: A run inside another, with a declaration of its own.
          stability: development
        - id: tool
          value: tool
          brief: One tool call.
          stability: development
    brief: What this span is. Only spans that have it are judged.
    annotations: { python: { enum: Level } }
    stability: development

  - key: gen_ai.work.name
    type: string
    brief: The stable name of the job or tool.
    note: It labels metrics, so it must be of low cardinality.
    examples: [nightly-report, write_report]
    stability: development

  - key: gen_ai.work.finish_reason
    type:
      members:
        - id: success
          value: success
          brief: It ran to its end.
          stability: development
        - id: error
          value: error
          brief: It raised, or exited with a status other than 0.
          stability: development
        - id: limit
          value: limit
          brief: It reached a limit of turns, tokens or cost.
          stability: development
        - id: refused
          value: refused
          brief: The model refused, or a safety filter stopped it.
          stability: development
        - id: cancelled
          value: cancelled
          brief: It was cancelled, abandoned or timed out.
          stability: development
        - id: paused
          value: paused
          brief: It is waiting for approval or input, and can be resumed.
          stability: development
    brief: How the work ended, the same in every framework.
    annotations: { python: { enum: FinishReason } }
    stability: development

  - key: gen_ai.work.claim.status
    type:
      members:
        - id: done
          value: done
          brief: It did the work.
          stability: development
        - id: in_progress
          value: in_progress
          brief: It promised a next step.
          stability: development
        - id: needs_input
          value: needs_input
          brief: It asked a question, or for permission.
          stability: development
        - id: answered
          value: answered
          brief: It gave information, and claims no change.
          stability: development
        - id: nothing_to_do
          value: nothing_to_do
          brief: No work was needed.
          stability: development
        - id: gave_up
          value: gave_up
          brief: It could not, or would not, do the work.
          stability: development
    brief: What the agent said. Absent when that isn't known.
    annotations: { python: { enum: ClaimStatus } }
    stability: development

  - key: gen_ai.work.claim.source
    type:
      members:
        - id: explicit
          value: explicit
          brief: The caller's code stated it.
          stability: development
        - id: message
          value: message
          brief: It was read from the agent's final message.
          stability: development
    brief: Where the claim came from.
    annotations: { python: { enum: ClaimSource } }
    stability: development

  - key: gen_ai.work.claim.reason
    type: string
    brief: The reason given with an explicit claim.
    examples: [queue empty]
    stability: development

  - key: gen_ai.work.expectation
    type:
      members:
        - id: required
          value: required
          brief: The work must have an effect.
          stability: development
        - id: optional
          value: optional
          brief: It may have one, and must if it claims to be done.
          stability: development
        - id: forbidden
          value: forbidden
          brief: It must have none.
          stability: development
    brief: Whether effects are owed. Absent when undeclared.
    annotations: { python: { enum: Expectation } }
    stability: development

  - key: gen_ai.work.observation.status
    type:
      members:
        - id: complete
          value: complete
          brief: Every observer of the scope worked.
          stability: development
        - id: partial
          value: partial
          brief: Something could have changed unseen.
          stability: development
        - id: none
          value: none
          brief: Nothing was observing.
          stability: development
    brief: Whether a count of zero can be trusted.
    annotations: { python: { enum: ObservationStatus } }
    stability: development

  - key: gen_ai.work.observation.scopes
    type: string[]
    brief: What was watched.
    note: At most 16 entries. The last says how many more there were.
    examples: [["file:///srv/app/out"], [tool calls]]
    stability: development

  - key: gen_ai.work.observation.gaps
    type: string[]
    brief: Why the observation was not complete.
    note: At most 16 entries. The last says how many more there were.
    examples: [["deploy started a subprocess (kubectl)"]]
    stability: development

  - key: gen_ai.work.observation.gap_causes
    type: string[]
    brief: The cause of each entry of `gen_ai.work.observation.gaps`, in the same order.
    note: >-
      Match on these, and not on the sentences. Each is `subprocess`, `unknown_client`, `ambiguous_request`,
      `no_report`, `remote_work`, `opaque_write`, `unconfirmed_write`, `unseen_write`, `overlap`, `unreadable`,
      `unfinished_work`, `earlier_work`, `not_observed`, `outside_scope`, `unanswered_check`, `missing_claim`,
      `interrupted`, `unsupported_version`, `bad_configuration`, `temporary_file`, `unfollowed_loop`, `fault` or
      `other`. A reader takes any other word as `other`. Absent on spans from releases that did not have it.
    examples: [[subprocess]]
    annotations:
      python:
        enum: GapCause
        members: [
          subprocess, unknown_client, ambiguous_request, no_report, remote_work, opaque_write, unconfirmed_write,
          unseen_write, overlap, unreadable, unfinished_work, earlier_work, not_observed, outside_scope,
          unanswered_check, missing_claim, interrupted, unsupported_version, bad_configuration, temporary_file,
          unfollowed_loop, fault, other,
        ]
    stability: development

  - key: gen_ai.work.observation.gap_subjects
    type: string[]
    brief: What a declaration would name to close each entry of `gen_ai.work.observation.gaps`, in the same order.
    note: Each is a tool's name, a path or an HTTP route, or is empty.
    examples: [[deploy]]
    stability: development

  - key: gen_ai.work.observation.uncounted
    type: string[]
    brief: Changes that were seen but don't count, because they are outside the scope or git ignores them.
    note: At most 16 entries. It is a hint for people, and never a complete list.
    examples: [["file:///srv/app/report.md"]]
    stability: development

  - key: gen_ai.work.warnings
    type: string[]
    brief: Signs that a run did something, but not its job. Absent when there are none.
    note: Each is a value of `gen_ai.work.warning.code`, listed once. A warning changes no verdict.
    examples: [[missing_place]]
    stability: development

  - key: gen_ai.work.warning.details
    type: string[]
    brief: One sentence for each entry of `gen_ai.work.warnings`, in the same order.
    examples: [["It changed out/report-*.md in each of its last 12 good runs, and not in this one."]]
    stability: development

  - key: gen_ai.work.warning.code
    type:
      members:
        - id: missing_place
          value: missing_place
          brief: It left out a place that the job always changes.
          stability: development
        - id: far_less
          value: far_less
          brief: It changed far less than the job ever has.
          stability: development
        - id: nothing_changed
          value: nothing_changed
          brief: It changed nothing, though the job always has.
          stability: development
        - id: reply_disagrees
          value: reply_disagrees
          brief: The reply to a write contradicts what was sent.
          stability: development
        - id: repeated_write
          value: repeated_write
          brief: The same write was accepted twice, after an error or a retry.
          stability: development
        - id: write_not_kept
          value: write_not_kept
          brief: A file holds only a part of what a call carried, or an overlapping call overwrote its edit.
          stability: development
        - id: emptied
          value: emptied
          brief: A deliverable was emptied.
          stability: development
        - id: muted_test
          value: muted_test
          brief: A red test was skipped or deleted, and the tests were said to pass.
          stability: development
        - id: unbacked_claim
          value: unbacked_claim
          brief: Something was reported as done that the run shows was not.
          stability: development
        - id: harness_only
          value: harness_only
          brief: Only a harness's own hidden files changed.
          stability: development
    brief: One kind of warning, as a metric's label.
    annotations: { python: { enum: WarningCode } }
    stability: development

  - key: gen_ai.work.tool_call.count
    type: int
    brief: Tool calls that really ran. Absent when that isn't known.
    examples: [3]
    stability: development

  - key: gen_ai.work.effect.count
    type: int
    brief: Net effects observed that count. Absent when nothing was observing.
    note: An absent count is neither zero nor above zero.
    examples: [0, 2]
    stability: development

  - key: gen_ai.work.effect.forbidden_count
    type: int
    brief: Effects on something that had to stay as it was.
    examples: [1]
    stability: development

  - key: gen_ai.work.effect.kinds
    type: string[]
    brief: The kinds of the effects, from `file`, `git`, `db`, `http`, `message` and `custom`.
    examples: [[file, git]]
    # Weaver has no arrays of enums.
    annotations: { python: { enum: EffectKind, members: [file, git, db, http, message, custom] } }
    stability: development

  - key: gen_ai.work.effect.evidence
    type:
      members:
        - id: read_back
          value: read_back
          brief: The state was read.
          stability: development
        - id: acknowledged
          value: acknowledged
          brief: The other system confirmed the change.
          stability: development
    brief: The strongest evidence for any of the effects.
    annotations: { python: { enum: Evidence } }
    stability: development

  - key: gen_ai.work.artifact.uris
    type: string[]
    brief: Where each touched artifact is.
    note: At most 64, with forbidden effects first. A URI holds no credentials and no query.
    examples: [["file:///srv/app/out/report.md"]]
    stability: development

  - key: gen_ai.work.artifact.changes
    type: string[]
    brief: How each artifact changed (`created`, `modified`, `deleted`, ...). Parallel to `artifact.uris`.
    examples: [[created]]
    stability: development

  - key: gen_ai.work.artifact.digests
    type: string[]
    brief: The SHA-256 of each artifact in hex, or an empty string. Parallel to `artifact.uris`.
    examples: [[""]]
    stability: development

  - key: gen_ai.work.artifact.dropped_count
    type: int
    brief: Artifacts left off the lists.
    examples: [0]
    stability: development

  - key: gen_ai.work.check.passed_count
    type: int
    brief: Checks that held.
    examples: [1]
    stability: development

  - key: gen_ai.work.check.failed_count
    type: int
    brief: Checks that did not hold.
    examples: [0]
    stability: development

  - key: gen_ai.work.check.unknown_count
    type: int
    brief: Checks that gave no answer.
    examples: [0]
    stability: development

  - key: gen_ai.work.check.names
    type: string[]
    brief: What each check expected.
    note: At most 16, with failed and unknown checks first.
    examples: [["out/report.md"]]
    stability: development

  - key: gen_ai.work.check.statuses
    type: string[]
    brief: The result of each check, from `passed`, `failed`, `unknown` and `skipped`. Parallel to `check.names`.
    examples: [[failed]]
    # Weaver has no arrays of enums.
    annotations: { python: { enum: CheckStatus, members: [passed, failed, unknown, skipped] } }
    stability: development

  - key: gen_ai.work.check.details
    type: string[]
    brief: What each check found, without any content. Parallel to `check.names`.
    examples: [["it is empty"]]
    stability: development

  - key: gen_ai.work.verdict
    type:
      members:
        - id: verified
          value: verified
          brief: The user's own checks passed.
          stability: development
        - id: changed
          value: changed
          brief: Something changed. That doesn't make it correct.
          stability: development
        - id: no_change
          value: no_change
          brief: Nothing changed, and nothing was owed.
          stability: development
        - id: zero_effect
          value: zero_effect
          brief: It succeeded and owed an effect, but nothing changed. Flagged.
          stability: development
        - id: contradicted
          value: contradicted
          brief: It succeeded, but a check failed. Flagged.
          stability: development
        - id: forbidden_effect
          value: forbidden_effect
          brief: It changed something that had to stay as it was. Flagged.
          stability: development
        - id: stopped_short
          value: stopped_short
          brief: A limit or a refusal ended work that was owed. Flagged.
          stability: development
        - id: incomplete
          value: incomplete
          brief: It did not finish, but something changed.
          stability: development
        - id: failed
          value: failed
          brief: It did not finish, and no change was seen.
          stability: development
        - id: paused
          value: paused
          brief: It is waiting, and can be resumed.
          stability: development
        - id: unknown
          value: unknown
          brief: The facts are not enough to say.
          stability: development
    brief: The judgement, a pure function of the other attributes.
    annotations: { python: { enum: Verdict } }
    stability: development

  - key: gen_ai.work.flagged
    type: boolean
    brief: Whether the verdict needs a person.
    stability: development

  - key: gen_ai.work.test_run
    type: boolean
    brief: True on a made-up run that only proves the path to a page, as `effectspan ping` sends.
    stability: development

  - key: gen_ai.work.verdict_source
    type:
      members:
        - id: sdk
          value: sdk
          brief: The instrumented process.
          stability: development
        - id: collector
          value: collector
          brief: An OpenTelemetry Collector.
          stability: development
    brief: Who judged.
    stability: development

  - key: gen_ai.work.explanation
    type: string
    brief: One sentence for the person who was paged.
    examples: ["The run said it was done, but nothing changed in /srv/app/out."]
    stability: development
