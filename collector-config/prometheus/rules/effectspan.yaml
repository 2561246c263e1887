# Rules in a group run in order, and several read their own last value. That is how a fact outlives a Collector's
# restart and Prometheus's retention. It is forgotten only if Prometheus is down for more than a day.
groups:
  - name: effectspan-pages
    interval: 15s
    rules:
      # Flagged runs of the last hour. `effectspan alerts` records effectspan:job:page_after, which is 0 for a job that
      # uses the ratio, and effectspan:flagged_run:in_a_row for the jobs where it is above 1. An old policy counts only
      # just after Prometheus starts, when that group may not have run yet.
      - record: effectspan:flagged_run:pageable
        expr: |
          max by (gen_ai_work_name, gen_ai_work_verdict, gen_ai_work_trace_id, gen_ai_work_expected, gen_ai_work_explanation) (
            max_over_time(gen_ai_work_flagged_run_seconds[1h])
          )
          unless on (gen_ai_work_name) (
            effectspan:job:page_after != 1
            or (last_over_time(effectspan:job:page_after[1d]) != 1 unless on () last_over_time(up{job="effectspan"}[1m] offset 1m))
          )
          or on (gen_ai_work_name, gen_ai_work_trace_id) effectspan:flagged_run:in_a_row

      # One run speaks for its trace: the first to arrive, or the outermost of those that arrive together.
      # Alertmanager forgets an alert that lapses, as it does while Prometheus is down, so one that paged stays lapsed.
      - record: effectspan:flagged_run:chosen
        expr: |
          (effectspan:flagged_run:pageable and last_over_time(effectspan:flagged_run:chosen[2m]))
          or on (gen_ai_work_trace_id) (
            topk by (gen_ai_work_trace_id) (1, effectspan:flagged_run:pageable)
            unless on (gen_ai_work_trace_id) last_over_time(effectspan:flagged_run:paged[22h])
          )

      # Prometheus can drop an alert in its first seconds, and sends it again each minute.
      - record: effectspan:flagged_run:paged
        expr: group by (gen_ai_work_trace_id) (effectspan:flagged_run:chosen and effectspan:flagged_run:chosen offset 2m)

      - alert: AgentRunFlagged
        expr: effectspan:flagged_run:chosen
        labels:
          severity: page
          # An empty value removes the label. These two are annotations instead.
          gen_ai_work_expected: ""
          gen_ai_work_explanation: ""
        annotations:
          summary: "{{ $labels.gen_ai_work_name }}: {{ $labels.gen_ai_work_verdict }}"
          description: "{{ $labels.gen_ai_work_explanation }}"
          expected: "{{ $labels.gen_ai_work_expected }}"
          # Change this to the address where people open your tracing UI.
          trace_url: "http://localhost:16686/trace/{{ $labels.gen_ai_work_trace_id }}"

  - name: effectspan-jobs
    interval: 15s
    rules:
      # Only the Collector's counters have a collector_id, so the SDK's are not added, however they get here.
      # A target's labels are left out, so a Collector that is scraped twice is counted once.
      - record: effectspan:spans:total
        expr: |
          max by (counter, gen_ai_work_name, gen_ai_work_verdict, gen_ai_work_collector_id) (label_replace(
            {__name__=~"gen_ai_work_(runs|subruns|tool_calls)_total", gen_ai_work_collector_id!=""},
            "counter", "$1", "__name__", "gen_ai_work_(.+)_total"
          ))

      # What was counted since the last evaluation: add it up with sum_over_time(). increase() would miss the first
      # run of every series, which for a daily job is most of them.
      - record: effectspan:spans:new
        expr: |
          sum by (counter, gen_ai_work_name, gen_ai_work_verdict) (
            clamp_min(effectspan:spans:total - max_over_time(effectspan:spans:total[1d] offset 1ms), 0)
            or effectspan:spans:total
          )

      # A job is its runs, or its subruns if it has no runs.
      - record: effectspan:job_runs:new
        expr: |
          sum without (counter) (
            effectspan:spans:new{counter="runs"} or on (gen_ai_work_name) effectspan:spans:new{counter="subruns"}
          )

      # A job that has not run for 35 days is forgotten.
      - record: effectspan:last_run:time
        expr: |
          max by (gen_ai_work_name, gen_ai_work_verdict) (
            gen_ai_work_last_run_time_seconds or last_over_time(effectspan:last_run:time[1d])
          ) > time() - 35 * 86400

      - record: effectspan:last_effect:time
        expr: |
          max by (gen_ai_work_name) (
            gen_ai_work_last_effect_time_seconds or last_over_time(effectspan:last_effect:time[1d])
          )
          and on (gen_ai_work_name) effectspan:last_run:time

      # Runs in a row. Any other verdict but paused sets the count back to 0.
      - record: effectspan:failed_runs:streak
        expr: |
          (
            0 * (sum by (gen_ai_work_name) (effectspan:job_runs:new{gen_ai_work_verdict!~"failed|incomplete|paused"}) > 0)
            or sum by (gen_ai_work_name) (
              effectspan:job_runs:new{gen_ai_work_verdict=~"failed|incomplete"}
              or last_over_time(effectspan:failed_runs:streak[1d])
            )
          )
          and on (gen_ai_work_name) effectspan:last_run:time

      - record: effectspan:unknown_runs:streak
        expr: |
          (
            0 * (sum by (gen_ai_work_name) (effectspan:job_runs:new{gen_ai_work_verdict!~"unknown|paused"}) > 0)
            or sum by (gen_ai_work_name) (
              effectspan:job_runs:new{gen_ai_work_verdict="unknown"}
              or last_over_time(effectspan:unknown_runs:streak[1d])
            )
          )
          and on (gen_ai_work_name) effectspan:last_run:time

      # This and the next resolve 8 days after the job's last run, so that a retired job goes quiet.
      - alert: AgentJobKeepsFailing
        expr: effectspan:failed_runs:streak >= 3 and on (gen_ai_work_name) effectspan:last_run:time > time() - 8 * 86400
        for: 15m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.gen_ai_work_name }}: its last {{ $value }} runs did not finish"

      - alert: AgentJobStaysUnknown
        expr: effectspan:unknown_runs:streak >= 3 and on (gen_ai_work_name) effectspan:last_run:time > time() - 8 * 86400
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.gen_ai_work_name }}: its last {{ $value }} runs could not be judged"
          description: A silent failure would not be paged. See gen_ai.work.observation.gaps on the job's spans.

      # Runs and subruns each have a ratio, since either would have paged.
      - alert: AgentFlaggedRatioHigh
        expr: |
          max by (gen_ai_work_name) (
            (
              sum by (gen_ai_work_name, counter) (sum_over_time(effectspan:spans:new{
                counter=~"runs|subruns", gen_ai_work_verdict=~"zero_effect|contradicted|forbidden_effect|stopped_short"
              }[1h])) >= 5
            )
            / sum by (gen_ai_work_name, counter) (sum_over_time(effectspan:spans:new{counter=~"runs|subruns"}[1h]))
          ) > 0.1
          and on (gen_ai_work_name) effectspan:job:page_after == 0
        for: 5m
        # A ratio that hovers at the threshold would page each time it crossed.
        keep_firing_for: 30m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.gen_ai_work_name }}: {{ $value | humanizePercentage }} of the last hour's runs were flagged"

  - name: effectspan-collector
    rules:
      - alert: AgentCollectorDown
        expr: min by (job) (up{job="effectspan"}) == 0 or absent(up{job="effectspan"})
        for: 5m
        labels:
          severity: page
        annotations:
          summary: A Collector that judges agents' runs can't be scraped
          description: Until it is back, a run that did nothing may not be paged.
