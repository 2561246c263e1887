file_format: definition/2
attribute_groups:
  - id: attributes.gen_ai.work
    visibility: internal
    attributes:
      - { ref: gen_ai.work.level, requirement_level: required }
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.finish_reason, requirement_level: { conditionally_required: If it is known. } }
      - { ref: gen_ai.work.expectation, requirement_level: { conditionally_required: If it was declared. } }
      - { ref: gen_ai.work.observation.status, requirement_level: required }
      - { ref: gen_ai.work.observation.scopes, requirement_level: recommended }
      - { ref: gen_ai.work.observation.gaps, requirement_level: recommended }
      - { ref: gen_ai.work.observation.gap_causes, requirement_level: recommended }
      - { ref: gen_ai.work.observation.gap_subjects, requirement_level: recommended }
      - { ref: gen_ai.work.observation.uncounted, requirement_level: recommended }
      - { ref: gen_ai.work.effect.count, requirement_level: { conditionally_required: If anything was observing. } }
      - { ref: gen_ai.work.effect.forbidden_count, requirement_level: { conditionally_required: If above zero. } }
      - { ref: gen_ai.work.effect.kinds, requirement_level: recommended }
      - { ref: gen_ai.work.effect.evidence, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.uris, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.changes, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.digests, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.dropped_count, requirement_level: recommended }
      - { ref: gen_ai.work.check.passed_count, requirement_level: { conditionally_required: If above zero. } }
      - { ref: gen_ai.work.check.failed_count, requirement_level: { conditionally_required: If above zero. } }
      - { ref: gen_ai.work.check.unknown_count, requirement_level: { conditionally_required: If above zero. } }
      - { ref: gen_ai.work.check.names, requirement_level: recommended }
      - { ref: gen_ai.work.check.statuses, requirement_level: recommended }
      - { ref: gen_ai.work.check.details, requirement_level: recommended }
      - { ref: gen_ai.work.warnings, requirement_level: { conditionally_required: If there are any. } }
      - { ref: gen_ai.work.warning.details, requirement_level: recommended }
      - { ref: gen_ai.work.verdict, requirement_level: { conditionally_required: Once it is judged. } }
      - { ref: gen_ai.work.flagged, requirement_level: { conditionally_required: Once it is judged. } }
      - { ref: gen_ai.work.verdict_source, requirement_level: { conditionally_required: Once it is judged. } }
      - { ref: gen_ai.work.explanation, requirement_level: recommended }

span_refinements:
  - id: gen_ai.work.run.internal
    ref: gen_ai.invoke_agent.internal
    brief: A run or a subrun of an agent, with what it claimed and what was observed.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work
      - { ref: gen_ai.work.claim.status, requirement_level: { conditionally_required: If it is known. } }
      - { ref: gen_ai.work.claim.source, requirement_level: { conditionally_required: If there is a claim. } }
      - { ref: gen_ai.work.claim.reason, requirement_level: recommended }
      - ref_group: attributes.gen_ai.work.statement
      - ref_group: attributes.gen_ai.work.attempt
      - { ref: gen_ai.work.test_run, requirement_level: { conditionally_required: If it is a test. } }
      - { ref: gen_ai.work.tool_call.count, requirement_level: recommended }
      - { ref: gen_ai.operation.name, requirement_level: required }
      - { ref: gen_ai.agent.name, requirement_level: recommended }
      - { ref: error.type, requirement_level: { conditionally_required: If it ended with an error. } }
      - { ref: process.executable.name, requirement_level: { recommended: If the agent is a child process. } }
      - { ref: process.exit.code, requirement_level: { recommended: If the agent is a child process. } }

  - id: gen_ai.work.tool.internal
    ref: gen_ai.execute_tool.internal
    brief: One tool call, with what was observed while it ran.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work
      - { ref: gen_ai.operation.name, requirement_level: required }
      - { ref: gen_ai.tool.name, requirement_level: required }
      - { ref: error.type, requirement_level: { conditionally_required: If it ended with an error. } }

event_refinements:
  - id: gen_ai.work.evaluation
    ref: gen_ai.evaluation.result
    brief: The verdict of a run or a subrun, emitted in the context of its span.
    stability: development
    attributes:
      - { ref: gen_ai.evaluation.name, requirement_level: required, note: Always `gen_ai.work.verdict`. }
      - { ref: gen_ai.evaluation.score.label, requirement_level: required, note: The verdict. }
      - { ref: gen_ai.evaluation.explanation, requirement_level: recommended }
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.flagged, requirement_level: required }
