file_format: definition/2
attributes:
  - key: gen_ai.work.receipt.source
    type:
      members:
        - { id: wrapper, value: wrapper, brief: "`effectspan receipt` ran it.", stability: development }
        - { id: tool, value: tool, brief: An instrumented tool started it., stability: development }
        - { id: hook, value: hook, brief: A coding agent reported it., stability: development }
    brief: How we know of the command. Every receipt has it.
    annotations: { python: { enum: ReceiptSource } }
    stability: development

  - key: gen_ai.work.receipt.masked
    type: boolean
    brief: Whether `process.command_args` differs from what really ran.
    stability: development

  - key: gen_ai.work.receipt.signal
    type: int
    brief: The signal that ended the process, from wait(2).
    examples: [9]
    stability: development

  - key: gen_ai.work.receipt.executable_digest
    type: string
    brief: The SHA-256 of the resolved executable, in hex.
    examples: [""]
    stability: development

  - key: gen_ai.work.receipt.stdout_digest
    type: string
    brief: The SHA-256 of the standard output, in hex. Absent when it was not seen.
    examples: [""]
    stability: development

  - key: gen_ai.work.receipt.stderr_digest
    type: string
    brief: The SHA-256 of the standard error, in hex. Absent when it was not seen, or went with the output.
    examples: [""]
    stability: development

  - key: gen_ai.work.receipt.environment.names
    type: string[]
    brief: The variables of the allow-list that were set.
    examples: [[PATH, VIRTUAL_ENV]]
    stability: development

  - key: gen_ai.work.receipt.environment.digest
    type: string
    brief: One SHA-256 of those variables and their values, in hex.
    examples: [""]
    stability: development

  - { key: gen_ai.work.test.runner, type: string, brief: The test runner., examples: [pytest], stability: development }
  - { key: gen_ai.work.test.collected_count, type: int, brief: Tests that it set out to run., stability: development }
  - { key: gen_ai.work.test.passed_count, type: int, brief: Tests that passed., stability: development }
  - { key: gen_ai.work.test.failed_count, type: int, brief: Tests that failed or erred., stability: development }
  - { key: gen_ai.work.test.skipped_count, type: int, brief: Tests that were skipped., stability: development }
  - { key: gen_ai.work.test.complete, type: boolean, brief: Whether it left a finish record., stability: development }
  - { key: gen_ai.work.test.cached, type: boolean, brief: Whether results came from a cache., stability: development }
  - key: gen_ai.work.test.status
    type: string
    brief: "`passed` for a green test run, `failed` for a red, empty or unfinished one, and otherwise `unknown`."
    examples: [failed]
    stability: development
  - { key: gen_ai.work.test.detail, type: string, brief: Why it has that status., examples: [2 failed], stability: development }

  - key: gen_ai.work.statement.claims
    type: string[]
    brief: Specific things that the final message says were done, in our words.
    note: At most 16, with contradicted ones first.
    examples: [[tests pass]]
    stability: development

  - key: gen_ai.work.statement.needed
    type: string[]
    brief: The evidence that each needs. Parallel to `statement.claims`.
    examples: [[a green test run after the last edit]]
    stability: development

  - key: gen_ai.work.statement.found
    type: string[]
    brief: The evidence that was found for each. Parallel to `statement.claims`.
    examples: [[no test command ran]]
    stability: development

  - key: gen_ai.work.statement.results
    type: string[]
    brief: For each, `supported`, `contradicted` or `unverified`. A contradicted one is also a failed check.
    examples: [[contradicted]]
    annotations: { python: { enum: Support, members: [contradicted, unverified, supported] } }
    stability: development

attribute_groups:
  - id: attributes.gen_ai.work.statement
    visibility: internal
    attributes:
      - { ref: gen_ai.work.statement.claims, requirement_level: recommended }
      - { ref: gen_ai.work.statement.needed, requirement_level: recommended }
      - { ref: gen_ai.work.statement.found, requirement_level: recommended }
      - { ref: gen_ai.work.statement.results, requirement_level: recommended }

spans:
  - type: gen_ai.work.receipt.internal
    kind: internal
    name: { note: "`receipt {process.executable.name}`" }
    brief: A command that really ran. It has no `level`, and is not judged.
    stability: development
    attributes:
      - { ref: gen_ai.work.receipt.source, requirement_level: required }
      - { ref: gen_ai.work.receipt.masked, requirement_level: required }
      - { ref: process.command_args, requirement_level: required }
      - { ref: process.working_directory, requirement_level: required }
      - { ref: process.executable.name, requirement_level: required }
      - { ref: process.executable.path, requirement_level: recommended }
      - { ref: process.exit.code, requirement_level: { conditionally_required: If it is known. } }
      - { ref: gen_ai.work.receipt.signal, requirement_level: { conditionally_required: If it is known. } }
      - { ref: vcs.ref.head.revision, requirement_level: recommended }
      - { ref: gen_ai.work.receipt.executable_digest, requirement_level: recommended }
      - { ref: gen_ai.work.receipt.stdout_digest, requirement_level: recommended }
      - { ref: gen_ai.work.receipt.stderr_digest, requirement_level: recommended }
      - { ref: gen_ai.work.receipt.environment.names, requirement_level: recommended }
      - { ref: gen_ai.work.receipt.environment.digest, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.uris, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.changes, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.digests, requirement_level: recommended }
      - { ref: gen_ai.work.artifact.dropped_count, requirement_level: recommended }
      - { ref: gen_ai.work.test.runner, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.collected_count, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.passed_count, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.failed_count, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.skipped_count, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.complete, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.cached, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.status, requirement_level: { recommended: If it ran tests. } }
      - { ref: gen_ai.work.test.detail, requirement_level: { recommended: If it ran tests. } }
