file_format: definition/2
attributes:
  - key: gen_ai.work.attempt.number
    type: int
    brief: Which attempt at its task this run is. Absent for the first.
    examples: [2]
    stability: development

  - key: gen_ai.work.attempt.previous_trace_id
    type: string
    brief: The trace of the attempt that this one retries, in hex.
    examples: [4bf92f3577b34da6a3ce929d0e0e4736]
    stability: development

  - key: gen_ai.work.attempt.previous_span_id
    type: string
    brief: The span of the attempt that this one retries, in hex.
    note: The span also has a link to it. The attributes are there because few back ends can search links.
    examples: [00f067aa0ba902b7]
    stability: development

  - key: gen_ai.work.acceptance.status
    type:
      members:
        - { id: accepted, value: accepted, brief: The deliverable is good., stability: development }
        - { id: partial, value: partial, brief: A part of it is good., stability: development }
        - { id: rejected, value: rejected, brief: It is not good., stability: development }
        - { id: not_assessed, value: not_assessed, brief: No decision stands., stability: development }
    brief: What was decided about a run's deliverable. The latest decision stands, and none changes the verdict.
    annotations: { python: { enum: Acceptance } }
    stability: development

  - { key: gen_ai.work.acceptance.decided_by, type: string, brief: Who decided., examples: [release-bot], stability: development }
  - { key: gen_ai.work.acceptance.reason, type: string, brief: Why., examples: [the totals match], stability: development }

  - key: gen_ai.work.review.run_trace_id
    type: string
    brief: The trace of the run that was reviewed, in hex.
    examples: [4bf92f3577b34da6a3ce929d0e0e4736]
    stability: development

  - key: gen_ai.work.review.run_span_id
    type: string
    brief: The span of the run that was reviewed, in hex. The review's span also has a link to it.
    examples: [00f067aa0ba902b7]
    stability: development

  - key: gen_ai.work.review.artifact_states
    type: string[]
    brief: How each artifact compared with what the run left. Parallel to the review's `artifact.uris`.
    note: One of `unchanged`, `changed`, `missing`, `delivered` (the same bytes elsewhere), `draft` and `unchecked`.
    examples: [[changed]]
    annotations: { python: { enum: ArtifactState, members: [unchanged, changed, missing, delivered, draft, unchecked] } }
    stability: development

  - key: gen_ai.work.review.artifact_origins
    type: string[]
    brief: Where the run left each artifact that was delivered elsewhere, or an empty string. Parallel to the same.
    examples: [["file:///srv/app/out/report.md"]]
    stability: development

attribute_groups:
  - id: attributes.gen_ai.work.attempt
    visibility: internal
    attributes:
      - { ref: gen_ai.work.attempt.number, requirement_level: { conditionally_required: If it is a retry. } }
      - { ref: gen_ai.work.attempt.previous_trace_id, requirement_level: { conditionally_required: If it is a retry. } }
      - { ref: gen_ai.work.attempt.previous_span_id, requirement_level: { conditionally_required: If it is a retry. } }

spans:
  - type: gen_ai.work.review.internal
    kind: internal
    name: { note: "`review {gen_ai.work.name}`" }
    brief: >
      A decision about a run's deliverable, in a trace of its own. Its artifacts and checks are as the review found them.
      It has no `level`, so it is not judged, counted or paged.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.acceptance.status, requirement_level: required }
      - { ref: gen_ai.work.acceptance.decided_by, requirement_level: required }
      - { ref: gen_ai.work.acceptance.reason, requirement_level: required }
      - { ref: gen_ai.work.review.run_trace_id, requirement_level: required }
      - { ref: gen_ai.work.review.run_span_id, requirement_level: required }
      - { ref: gen_ai.work.review.artifact_states, requirement_level: recommended }
      - { ref: gen_ai.work.review.artifact_origins, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.uris, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.digests, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.dropped_count, requirement_level: recommended }
      - { ref: gen_ai.work.check.names, requirement_level: { recommended: If checks were run again. } }
      - { ref: gen_ai.work.check.statuses, requirement_level: { recommended: If checks were run again. } }
      - { ref: gen_ai.work.check.details, requirement_level: { recommended: If checks were run again. } }
