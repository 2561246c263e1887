file_format: definition/2
attributes:
  - key: gen_ai.work.trial.id
    type: string
    brief: The same for every run of one set of trials, also across an interrupt.
    examples: [4bf92f3577b34da6]
    stability: development

  - key: gen_ai.work.trial.task
    type: string
    brief: The scenario that this run was a trial of.
    examples: [refund]
    stability: development

  - key: gen_ai.work.trial.number
    type: int
    brief: Which of the scenario's trials it was, from 1.
    examples: [3]
    stability: development

span_refinements:
  - id: gen_ai.work.trial.internal
    ref: gen_ai.invoke_agent.internal
    brief: A run that is one of a set of trials. It has all the attributes of a run, and these.
    stability: development
    attributes:
      - { ref: gen_ai.work.trial.id, requirement_level: required }
      - { ref: gen_ai.work.trial.task, requirement_level: required }
      - { ref: gen_ai.work.trial.number, requirement_level: required }
