# Written by `make generate` from ../prometheus/rules/effectspan.yaml, which has the comments.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: effectspan
  labels:
    app.kubernetes.io/part-of: effectspan
spec:
  groups:
  - name: effectspan-pages
    interval: 15s
    rules:
    - record: effectspan:rules:loaded
      expr: vector(1)
    - record: effectspan:flagged_run:recent
      expr: |
        max by (
          gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource,
          gen_ai_work_verdict, gen_ai_work_level, gen_ai_work_trace_id, gen_ai_work_test_run,
          gen_ai_work_expected, gen_ai_work_explanation, gen_ai_work_host
        ) (max_over_time(gen_ai_work_flagged_run_seconds[1h]))
    - record: effectspan:policy:declared
      expr: |
        effectspan:job:page_after
        or (last_over_time(effectspan:job:page_after[1d]) unless on () last_over_time(effectspan:rules:loaded[1m] offset 1m))
    - record: effectspan:job:known
      expr: |
        group by (gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource) (
          effectspan:flagged_run:recent or effectspan:spans:new{counter=~"runs|subruns"}
        )
    - record: effectspan:job:policy
      expr: |
        effectspan:job:known * on (gen_ai_work_name, service_namespace, deployment_environment_name) group_left ()
          effectspan:policy:declared
        or effectspan:job:known * on (gen_ai_work_name, service_namespace) group_left ()
          effectspan:policy:declared{deployment_environment_name=""}
        or effectspan:job:known * on (gen_ai_work_name, deployment_environment_name) group_left ()
          effectspan:policy:declared{service_namespace=""}
        or effectspan:job:known * on (gen_ai_work_name) group_left ()
          effectspan:policy:declared{deployment_environment_name="", service_namespace=""}
    - record: effectspan:flagged_run:pageable
      expr: |
        effectspan:flagged_run:recent
        unless on (gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource)
          effectspan:job:policy != 1
        or effectspan:flagged_run:recent and on (gen_ai_work_name, gen_ai_work_trace_id) effectspan:flagged_run:in_a_row
    - record: effectspan:flagged_run:spoken_for
      expr: |
        effectspan:flagged_run:pageable{gen_ai_work_level="subrun"}
        <= on (gen_ai_work_trace_id, deployment_environment_name, service_namespace, gen_ai_work_resource) group_left ()
          max by (gen_ai_work_trace_id, deployment_environment_name, service_namespace, gen_ai_work_resource) (
            last_over_time(effectspan:flagged_run:pageable{gen_ai_work_level="run"}[1h])
          )
    - record: effectspan:flagged_run:chosen
      expr: |
        (effectspan:flagged_run:pageable and last_over_time(effectspan:flagged_run:chosen[2m]))
        or on (gen_ai_work_trace_id, gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource) (
          topk by (gen_ai_work_trace_id, gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource) (
            1, effectspan:flagged_run:pageable unless effectspan:flagged_run:spoken_for
          )
          unless on (gen_ai_work_trace_id, gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource)
            last_over_time(effectspan:flagged_run:paged[22h])
        )
    - record: effectspan:flagged_run:paged
      expr: |
        group by (gen_ai_work_trace_id, gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource) (
          effectspan:flagged_run:chosen and effectspan:flagged_run:chosen offset 2m
        )
    - alert: AgentRunFlagged
      expr: effectspan:flagged_run:chosen
      labels:
        severity: page
        gen_ai_work_expected: ''
        gen_ai_work_explanation: ''
        gen_ai_work_host: ''
        gen_ai_work_level: ''
      annotations:
        summary: '{{ if $labels.gen_ai_work_test_run }}TEST, nothing is wrong: {{ end -}} {{ $labels.gen_ai_work_name }}: {{ $labels.gen_ai_work_verdict }}'
        description: '{{ $labels.gen_ai_work_explanation }}'
        expected: '{{ $labels.gen_ai_work_expected }}'
        host: '{{ $labels.gen_ai_work_host }}'
        ended: '{{ $value | printf "%.0f" | humanizeTimestamp }}'
        trace_url: http://localhost:16686/trace/{{ $labels.gen_ai_work_trace_id }}
        runbook_url: http://localhost:9090/user/AgentRunFlagged.md
  - name: effectspan-jobs
    interval: 15s
    rules:
    - record: effectspan:spans:total
      expr: |
        max by (
          gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource,
          counter, gen_ai_work_verdict, gen_ai_work_warning_code, gen_ai_work_collector_id
        ) (label_replace(
          last_over_time({
            __name__=~"gen_ai_work_(runs|subruns|tool_calls|working_runs|idle_runs|warnings)_total", gen_ai_work_collector_id!=""
          }[15m]),
          "counter", "$1", "__name__", "gen_ai_work_(.+)_total"
        ))
    - record: effectspan:spans:new
      expr: |
        sum without (gen_ai_work_collector_id) (
          clamp_min(effectspan:spans:total - max_over_time(effectspan:spans:total[1d] offset 1ms), 0)
          or effectspan:spans:total
        )
    - record: effectspan:job_runs:new
      expr: |
        sum without (counter) (
          effectspan:spans:new{counter="runs"}
          or ignoring (counter, gen_ai_work_verdict) effectspan:spans:new{counter="subruns"}
        )
    - record: effectspan:last_run:time
      expr: |
        max by (gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource, gen_ai_work_verdict) (
          max_over_time(gen_ai_work_last_run_time_seconds[15m]) or last_over_time(effectspan:last_run:time[1d])
        ) > time() - 35 * 86400
    - record: effectspan:last_effect:time
      expr: |
        max by (gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource) (
          max_over_time(gen_ai_work_last_effect_time_seconds[15m]) or last_over_time(effectspan:last_effect:time[1d])
        )
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - record: effectspan:job:active
      expr: group without (gen_ai_work_verdict) (effectspan:last_run:time > time() - 8 * 86400)
    - record: effectspan:failed_runs:streak
      expr: |
        (
          0 * (sum without (gen_ai_work_verdict) (effectspan:job_runs:new{gen_ai_work_verdict!~"failed|incomplete|paused"}) > 0)
          or sum without (gen_ai_work_verdict) (
            effectspan:job_runs:new{gen_ai_work_verdict=~"failed|incomplete"}
            or last_over_time(effectspan:failed_runs:streak[1d])
          )
        )
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - record: effectspan:unknown_runs:streak
      expr: |
        (
          0 * (sum without (gen_ai_work_verdict) (effectspan:job_runs:new{gen_ai_work_verdict!~"unknown|paused"}) > 0)
          or sum without (gen_ai_work_verdict) (
            effectspan:job_runs:new{gen_ai_work_verdict="unknown"}
            or last_over_time(effectspan:unknown_runs:streak[1d])
          )
        )
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - record: effectspan:idle_runs:streak
      expr: |
        (
          0 * (sum without (counter) (effectspan:spans:new{counter="working_runs"}) > 0)
          or sum without (counter) (
            effectspan:spans:new{counter="idle_runs"} or last_over_time(effectspan:idle_runs:streak[1d])
          )
        )
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - record: effectspan:idle_runs:total
      expr: |
        sum without (counter) (effectspan:spans:new{counter="idle_runs"} or last_over_time(effectspan:idle_runs:total[1d]))
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - record: effectspan:working_runs:total
      expr: |
        sum without (counter) (effectspan:spans:new{counter="working_runs"} or last_over_time(effectspan:working_runs:total[1d]))
        and ignoring (gen_ai_work_verdict) effectspan:last_run:time
    - alert: AgentJobKeepsFailing
      expr: effectspan:failed_runs:streak >= 3 and effectspan:job:active
      for: 15m
      labels:
        severity: page
      annotations:
        summary: '{{ $labels.gen_ai_work_name }}: its last {{ $value }} runs did not finish'
        runbook_url: http://localhost:9090/user/AgentJobKeepsFailing.md
    - alert: AgentJobStaysUnknown
      expr: effectspan:unknown_runs:streak >= 3 and effectspan:job:active
      for: 15m
      labels:
        severity: ticket
      annotations:
        summary: '{{ $labels.gen_ai_work_name }}: its last {{ $value }} runs could not be judged'
        description: A silent failure would not be paged. See gen_ai.work.observation.gaps on the job's spans.
        runbook_url: http://localhost:9090/user/AgentJobStaysUnknown.md
    - alert: AgentJobStoppedHavingEffects
      expr: |
        effectspan:idle_runs:streak >= 3
        and effectspan:working_runs:total >= 10
        and effectspan:idle_runs:total - effectspan:idle_runs:streak <= effectspan:working_runs:total / 50
        and effectspan:job:active
      for: 15m
      labels:
        severity: ticket
      annotations:
        summary: '{{ $labels.gen_ai_work_name }}: its last {{ $value }} good runs changed nothing, though it always did'
        description: None of them owed an effect, so none was flagged. The job's input may have dried up.
        runbook_url: http://localhost:9090/user/AgentJobStoppedHavingEffects.md
    - alert: AgentFlaggedRatioHigh
      expr: |
        max without (counter) (
          (
            sum without (gen_ai_work_verdict) (sum_over_time(effectspan:spans:new{
              counter=~"runs|subruns", gen_ai_work_verdict=~"zero_effect|contradicted|forbidden_effect|stopped_short"
            }[1h])) >= 5
          )
          / sum without (gen_ai_work_verdict) (sum_over_time(effectspan:spans:new{counter=~"runs|subruns"}[1h]))
        ) > 0.1
        and effectspan:job:policy == 0
      for: 5m
      keep_firing_for: 30m
      labels:
        severity: page
      annotations:
        summary: '{{ $labels.gen_ai_work_name }}: {{ $value | humanizePercentage }} of the last hour''s runs were flagged'
        runbook_url: http://localhost:9090/user/AgentFlaggedRatioHigh.md
  - name: effectspan-collector
    interval: 15s
    rules:
    - record: effectspan:collector:up
      expr: |
        min by (job, instance) (
          up{job="effectspan"}
          or up and on (job, instance) (
            gen_ai_work_last_run_time_seconds or gen_ai_work_flagged_run_seconds or last_over_time(effectspan:collector:up[1d])
          )
        )
        or group by (job, instance) (last_over_time(otelcol_process_uptime_seconds_total{job="effectspan"}[1m]))
    - record: effectspan:collector:down
      expr: |
        group by (job) (effectspan:collector:up == 0)
        or (group by (job) (last_over_time(effectspan:collector:up[1d])) unless on (job) up unless on () effectspan:collector:up)
    - alert: AgentCollectorDown
      expr: |
        label_replace(effectspan:collector:down and on () effectspan:collector:up == 1, "others_up", "true", "", "")
        or on (job) effectspan:collector:down
      for: 5m
      labels:
        severity: page
      annotations:
        summary: A Collector that judges agents' runs is down
        description: Until it is back, a run that did nothing may not be paged.
        runbook_url: http://localhost:9090/user/AgentCollectorDown.md
    - alert: AgentCollectorMissing
      expr: absent(effectspan:collector:up) unless on () effectspan:spans:total
      for: 1d
      labels:
        severity: ticket
      annotations:
        summary: No Collector and no run has been seen for a day
        description: A run that did nothing may not be paged.
        runbook_url: http://localhost:9090/user/AgentCollectorMissing.md
