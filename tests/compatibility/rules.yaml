# Written by `effectspan alerts` from effectspan.toml. Run it again when a job changes.
groups:
- name: effectspan-declared-jobs
  interval: 15s
  rules:
  - record: effectspan:zone:offset
    expr: vector(0)
    labels:
      timezone: UTC
  - record: effectspan:zone:since
    expr: vector(0)
    labels:
      timezone: UTC
  - record: effectspan:job:page_after
    expr: vector(2)
    labels:
      gen_ai_work_name: a
  - record: effectspan:flagged_run:streak
    expr: |-
      (max by (gen_ai_work_name, gen_ai_work_trace_id) (max_over_time(gen_ai_work_flagged_run_seconds{gen_ai_work_name="a"}[1h] offset 15s)) or last_over_time(effectspan:flagged_run:tolerated{gen_ai_work_name="a"}[1d]))
      > scalar(max(gen_ai_work_last_run_time_seconds{gen_ai_work_name="a", gen_ai_work_verdict=~"changed|no_change|verified"} or last_over_time(effectspan:last_run:time{gen_ai_work_name="a", gen_ai_work_verdict=~"changed|no_change|verified"}[1d])) or vector(0))
  - record: effectspan:flagged_run:tolerated
    expr: bottomk(1, effectspan:flagged_run:streak{gen_ai_work_name="a"})
  - record: effectspan:flagged_run:in_a_row
    expr: |-
      max by (gen_ai_work_name, gen_ai_work_verdict, gen_ai_work_trace_id, gen_ai_work_expected, gen_ai_work_explanation) (max_over_time(gen_ai_work_flagged_run_seconds{gen_ai_work_name="a"}[1h] offset 15s))
      and on (gen_ai_work_trace_id) (effectspan:flagged_run:streak{gen_ai_work_name="a"} unless effectspan:flagged_run:tolerated{gen_ai_work_name="a"})
  - record: effectspan:job:seen
    expr: |-
      max(gen_ai_work_last_run_time_seconds{gen_ai_work_name="a"} or last_over_time(effectspan:job:seen{gen_ai_work_name="a"}[1d]))
      or vector(time())
    labels:
      gen_ai_work_name: a
  - record: effectspan:job:loaded
    expr: max(last_over_time(effectspan:job:loaded{gen_ai_work_name="a", schedule="0 * * * * (UTC)"}[1d])) or vector(time())
    labels:
      gen_ai_work_name: a
      schedule: 0 * * * * (UTC)
  - record: effectspan:job:fired
    expr: |-
      max_over_time((vector(time()) and (minute(vector(time() + scalar(effectspan:zone:offset{timezone="UTC"} @ end()))) == 0))[1h:1m])
      >= scalar(effectspan:zone:since{timezone="UTC"}) > scalar(effectspan:job:loaded{gen_ai_work_name="a", schedule="0 * * * * (UTC)"})
      or max(last_over_time(effectspan:job:fired{gen_ai_work_name="a", schedule="0 * * * * (UTC)"}[1d]))
    labels:
      gen_ai_work_name: a
      schedule: 0 * * * * (UTC)
  - record: effectspan:job:due
    expr: last_over_time(effectspan:job:fired{gen_ai_work_name="a", schedule="0 * * * * (UTC)"}[1d] offset 600s)
  - alert: AgentJobMissed
    expr: effectspan:job:due > on (gen_ai_work_name) group_left effectspan:job:seen
    for: 1m
    labels:
      severity: page
    annotations:
      summary: '{{ $labels.gen_ai_work_name }}: a scheduled run is missing'
      description: Its schedule is {{ $labels.schedule }}, and no run ended in time.
