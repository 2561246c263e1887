file_format: definition/2
attribute_groups:
  - id: attributes.gen_ai.work.metric
    visibility: internal
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.verdict, requirement_level: required }

metrics:
  - name: gen_ai.work.runs
    instrument: counter
    unit: "{run}"
    brief: Runs that were judged. A subrun is part of its run, and is not counted.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric

  - name: gen_ai.work.tool_calls
    instrument: counter
    unit: "{call}"
    brief: Tool calls that were judged.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric

  - name: gen_ai.work.warnings
    instrument: counter
    unit: "{warning}"
    brief: Warnings of runs. A subrun's are not counted.
    stability: development
    attributes:
      - { ref: gen_ai.work.name, requirement_level: required }
      - { ref: gen_ai.work.warning.code, requirement_level: required }

  - name: gen_ai.work.effects
    instrument: counter
    unit: "{effect}"
    brief: Net effects of runs.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric
