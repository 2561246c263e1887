display_name: GenAI Work Processor
type: gen_ai_work

description: Judges an agent's run by the evidence on the spans below it, whichever process sent them.

status:
  class: processor
  stability:
    alpha: [traces]
  warnings: [Statefulness]

attributes:
  reason:
    description: Why a run was not held for its whole grace period.
    type: string
    enum: [overload, shutdown, storage]

telemetry:
  metrics:
    processor_gen_ai_work_held_runs:
      enabled: true
      description: Runs that are being held.
      unit: "{run}"
      sum: { value_type: int, monotonic: false }
      stability: development
    processor_gen_ai_work_early_releases:
      enabled: true
      description: Runs that were judged before their grace period ended.
      unit: "{run}"
      attributes: [reason]
      sum: { value_type: int, monotonic: true }
      stability: development
    processor_gen_ai_work_evicted_traces:
      enabled: true
      description: Unfinished traces whose evidence was forgotten to make room.
      unit: "{trace}"
      sum: { value_type: int, monotonic: true }
      stability: development
    processor_gen_ai_work_late_evidence:
      enabled: true
      description: Spans with evidence that arrived after their run had been held and released.
      unit: "{span}"
      sum: { value_type: int, monotonic: true }
      stability: development
    processor_gen_ai_work_rejected_runs:
      enabled: true
      description: Held runs that the next consumer refused with a permanent error.
      unit: "{run}"
      sum: { value_type: int, monotonic: true }
      stability: development
