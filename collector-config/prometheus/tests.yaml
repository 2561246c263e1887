# promtool test rules tests.yaml
rule_files: [rules/effectspan.yaml]
evaluation_interval: 1m

tests:
  - name: the first flagged run pages at once, and the page outlives the Collector's restart
    interval: 1m
    input_series:
      - series: gen_ai_work_flagged_run_seconds{instance="a", gen_ai_work_name="nightly", gen_ai_work_verdict="zero_effect", gen_ai_work_trace_id="t1", gen_ai_work_expected="out/report.md", gen_ai_work_explanation="Nothing changed.", gen_ai_work_host="vm-1", gen_ai_work_level="run", deployment_environment_name="production", service_namespace="shop", gen_ai_work_resource="team=data"}
        values: _x5 290 stale
    alert_rule_test:
      - { eval_time: 4m, alertname: AgentRunFlagged }
      - eval_time: 5m
        alertname: AgentRunFlagged
        exp_alerts: &nightly
          - exp_labels:
              severity: page
              gen_ai_work_name: nightly
              deployment_environment_name: production
              service_namespace: shop
              gen_ai_work_resource: team=data
              gen_ai_work_verdict: zero_effect
              gen_ai_work_trace_id: t1
            exp_annotations:
              summary: "nightly: zero_effect"
              description: Nothing changed.
              expected: out/report.md
              host: vm-1
              ended: 1970-01-01 00:04:50 +0000 UTC
              trace_url: http://localhost:16686/trace/t1
              runbook_url: http://localhost:9090/user/AgentRunFlagged.md
      - { eval_time: 60m, alertname: AgentRunFlagged, exp_alerts: *nightly }
      - { eval_time: 70m, alertname: AgentRunFlagged }

  - name: each job in a trace pages, and a run speaks for the subruns that come with it
    interval: 1m
    input_series:
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="extract", gen_ai_work_level="run", gen_ai_work_trace_id="t1"}
        values: 1x30 stale
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="load", gen_ai_work_level="run", gen_ai_work_trace_id="t1"}
        values: 2x30 stale
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="later", gen_ai_work_level="subrun", gen_ai_work_trace_id="t1"}
        values: _x20 1200x30 stale
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="inner", gen_ai_work_level="subrun", gen_ai_work_trace_id="t2"}
        values: 1x30 stale
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="theirs", gen_ai_work_level="subrun", gen_ai_work_trace_id="t2", service_namespace="other"}
        values: 1x30 stale
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="outer", gen_ai_work_level="run", gen_ai_work_trace_id="t2"}
        values: 2x5 stale
    promql_expr_test:
      - expr: group by (gen_ai_work_name) (count_over_time(ALERTS{alertname="AgentRunFlagged"}[4h]))
        eval_time: 3h
        exp_samples:
          - { labels: '{gen_ai_work_name="extract"}', value: 1 }
          - { labels: '{gen_ai_work_name="load"}', value: 1 }
          - { labels: '{gen_ai_work_name="later"}', value: 1 }
          - { labels: '{gen_ai_work_name="theirs"}', value: 1 }
          - { labels: '{gen_ai_work_name="outer"}', value: 1 }

  - name: a policy holds in the place that it names, and the narrowest wins
    interval: 1m
    input_series:
      - { series: 'effectspan:job:page_after{gen_ai_work_name="a"}', values: 0x9 }
      - { series: 'effectspan:job:page_after{gen_ai_work_name="a", deployment_environment_name="production"}', values: 1x9 }
      - { series: 'effectspan:job:page_after{gen_ai_work_name="b", service_namespace="shop"}', values: 0x9 }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="a", gen_ai_work_trace_id="1", deployment_environment_name="production", service_namespace="shop"}', values: _ 1x8 }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="a", gen_ai_work_trace_id="2", deployment_environment_name="staging"}', values: _ 1x8 }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="b", gen_ai_work_trace_id="3", deployment_environment_name="staging", service_namespace="shop"}', values: _ 1x8 }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="b", gen_ai_work_trace_id="4", service_namespace="other"}', values: _ 1x8 }
    promql_expr_test:
      - expr: group by (gen_ai_work_trace_id) (count_over_time(ALERTS{alertname="AgentRunFlagged"}[1h]))
        eval_time: 5m
        exp_samples:
          - { labels: '{gen_ai_work_trace_id="1"}', value: 1 }
          - { labels: '{gen_ai_work_trace_id="4"}', value: 1 }

  - name: the same job flagged again in a trace pages only on the next day
    interval: 1m
    input_series:
      - series: gen_ai_work_flagged_run_seconds{gen_ai_work_name="a", gen_ai_work_trace_id="t1"}
        values: 1x30 stale _x208 14400x30 stale _x1168 86400x30 stale
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="AgentRunFlagged"})', eval_time: 5m, exp_samples: [{ labels: "{}", value: 1 }] }
      - { expr: 'count_over_time(ALERTS{alertname="AgentRunFlagged"}[22h])', eval_time: 1430m }
      - { expr: 'count(ALERTS{alertname="AgentRunFlagged"})', eval_time: 1445m, exp_samples: [{ labels: "{}", value: 1 }] }

  - name: a job whose policy is taken out of the rules pages for each run again
    interval: 1m
    input_series:
      - { series: 'effectspan:job:page_after{gen_ai_work_name="a"}', values: 3x5 stale }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="a", gen_ai_work_trace_id="t1"}', values: _x10 600x20 }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="AgentRunFlagged"})', eval_time: 10m, exp_samples: [{ labels: "{}", value: 1 }] }

  - name: a Collector that is scraped twice, or under new labels, is counted once
    interval: 1m
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="failed", gen_ai_work_collector_id="1", job="effectspan"}
        values: 1 1 2 2 stale
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="failed", gen_ai_work_collector_id="1", job="pods"}
        values: 1 1 1 1 1 2 2
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="failed", gen_ai_work_collector_id="1", job="effectspan", zone="b"}
        values: _x6 2 3
    promql_expr_test:
      - expr: sum(sum_over_time(effectspan:spans:new[1h]))
        eval_time: 10m
        exp_samples: [{ labels: "{}", value: 3 }]

  - name: runs are counted exactly, across a restart and a failed scrape, and the SDK's counter is not added
    interval: 1m
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: _ 1 1 stale _ 3 3 stale
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="2"}
        values: _x7 3x10
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", job="the-agent"}
        values: 0+1x6
      - series: gen_ai_work_subruns_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="2"}
        values: _x7 3x10
      - series: gen_ai_work_subruns_total{gen_ai_work_name="b", gen_ai_work_verdict="changed", gen_ai_work_collector_id="2"}
        values: _x7 2x10
    promql_expr_test:
      - expr: sum by (gen_ai_work_name) (sum_over_time(effectspan:job_runs:new[1h]))
        eval_time: 15m
        exp_samples:
          - { labels: '{gen_ai_work_name="a"}', value: 6 }
          - { labels: '{gen_ai_work_name="b"}', value: 2 }

  - name: three failures in a row page, across a restart and a pause, until a run finishes
    interval: 10m
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="failed", gen_ai_work_collector_id="1"}
        values: 1 2 stale
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="paused", gen_ai_work_collector_id="2"}
        values: _x3 1x9
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="incomplete", gen_ai_work_collector_id="2"}
        values: _x4 1x8
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="2"}
        values: _x8 1x4
      - series: gen_ai_work_last_run_time_seconds{gen_ai_work_name="a", gen_ai_work_verdict="failed"}
        values: 1 stale
    alert_rule_test:
      - { eval_time: 39m, alertname: AgentJobKeepsFailing }
      - eval_time: 56m
        alertname: AgentJobKeepsFailing
        exp_alerts:
          - exp_labels: { severity: page, gen_ai_work_name: a }
            exp_annotations: { summary: "a: its last 3 runs did not finish", runbook_url: "http://localhost:9090/user/AgentJobKeepsFailing.md" }
      - { eval_time: 80m, alertname: AgentJobKeepsFailing }
      - { eval_time: 56m, alertname: AgentJobStaysUnknown }

  - name: a job that stays unknown is a ticket, and one that is unknown now and then is not
    interval: 1m
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="blind", gen_ai_work_verdict="unknown", gen_ai_work_collector_id="1"}
        values: 1 2 3x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="mixed", gen_ai_work_verdict="unknown", gen_ai_work_collector_id="1"}
        values: 1 2 2 3 4x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="mixed", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: _ _ 1x30
      - series: gen_ai_work_last_run_time_seconds{gen_ai_work_name="blind", gen_ai_work_verdict="unknown"}
        values: 1x30
      - series: gen_ai_work_last_run_time_seconds{gen_ai_work_name="mixed", gen_ai_work_verdict="unknown"}
        values: 1x30
    alert_rule_test:
      - eval_time: 25m
        alertname: AgentJobStaysUnknown
        exp_alerts:
          - exp_labels: { severity: ticket, gen_ai_work_name: blind }
            exp_annotations:
              summary: "blind: its last 3 runs could not be judged"
              description: A silent failure would not be paged. See gen_ai.work.observation.gaps on the job's spans.
              runbook_url: http://localhost:9090/user/AgentJobStaysUnknown.md

  - name: good runs in staging don't end production's row of failures
    interval: 1m
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", deployment_environment_name="production", gen_ai_work_verdict="failed", gen_ai_work_collector_id="1"}
        values: 1 2 3x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", deployment_environment_name="staging", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: 1+1x30
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="a", deployment_environment_name="production"}', values: 1x30 }
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="a", deployment_environment_name="staging"}', values: 1x30 }
    promql_expr_test:
      - expr: group by (deployment_environment_name) (ALERTS{alertname="AgentJobKeepsFailing", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{deployment_environment_name="production"}', value: 1 }]

  - name: a job that always had effects and has stopped is a ticket, until it has one. One that is new or often idle is not
    interval: 1m
    input_series:
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="dried-up"}', values: 1x60 }
      - { series: 'gen_ai_work_working_runs_total{gen_ai_work_name="dried-up", gen_ai_work_collector_id="1"}', values: 1+1x11 12x28 13x20 }
      - { series: 'gen_ai_work_idle_runs_total{gen_ai_work_name="dried-up", gen_ai_work_collector_id="1"}', values: _x15 1 2 3x40 }
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="new"}', values: 1x60 }
      - { series: 'gen_ai_work_working_runs_total{gen_ai_work_name="new", gen_ai_work_collector_id="1"}', values: 1+1x8 9x50 }
      - { series: 'gen_ai_work_idle_runs_total{gen_ai_work_name="new", gen_ai_work_collector_id="1"}', values: _x15 1 2 3x40 }
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="often-idle"}', values: 1x60 }
      - { series: 'gen_ai_work_working_runs_total{gen_ai_work_name="often-idle", gen_ai_work_collector_id="1"}', values: 1+1x11 12x48 }
      - { series: 'gen_ai_work_idle_runs_total{gen_ai_work_name="often-idle", gen_ai_work_collector_id="1"}', values: _x3 1x11 2 3 4x40 }
      - { series: 'gen_ai_work_last_run_time_seconds{gen_ai_work_name="idle-twice"}', values: 1x60 }
      - { series: 'gen_ai_work_working_runs_total{gen_ai_work_name="idle-twice", gen_ai_work_collector_id="1"}', values: 1+1x11 12x48 }
      - { series: 'gen_ai_work_idle_runs_total{gen_ai_work_name="idle-twice", gen_ai_work_collector_id="1"}', values: _x15 1 2x40 }
    alert_rule_test:
      - eval_time: 35m
        alertname: AgentJobStoppedHavingEffects
        exp_alerts:
          - exp_labels: { severity: ticket, gen_ai_work_name: dried-up }
            exp_annotations:
              summary: "dried-up: its last 3 good runs changed nothing, though it always did"
              description: None of them owed an effect, so none was flagged. The job's input may have dried up.
              runbook_url: http://localhost:9090/user/AgentJobStoppedHavingEffects.md
      - { eval_time: 45m, alertname: AgentJobStoppedHavingEffects }

  - name: counters that are pushed only when they change are counted exactly
    interval: 1h
    input_series:
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1@1"}
        values: 2 _x10 3
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1@2"}
        values: _x24 1
    promql_expr_test:
      - { expr: "sum(sum_over_time(effectspan:spans:new[2d]))", eval_time: 25h, exp_samples: [{ labels: "{}", value: 4 }] }

  - name: a job that asked for the ratio pages above a tenth, and never for one run
    interval: 1m
    input_series:
      - { series: 'effectspan:job:page_after{gen_ai_work_name="bad"}', values: 0x30 }
      - { series: 'effectspan:job:page_after{gen_ai_work_name="fine"}', values: 0x30 }
      - { series: 'effectspan:job:page_after{gen_ai_work_name="few"}', values: 0x30 }
      - { series: 'gen_ai_work_flagged_run_seconds{gen_ai_work_name="bad", gen_ai_work_trace_id="t1"}', values: 1x30 }
      - series: gen_ai_work_runs_total{gen_ai_work_name="bad", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 1+1x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="bad", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: 3+3x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="fine", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 1+1x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="fine", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: 19+19x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="few", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 4x30
      - series: gen_ai_work_runs_total{gen_ai_work_name="each", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 1+1x30
    alert_rule_test:
      - { eval_time: 20m, alertname: AgentRunFlagged }
      - eval_time: 20m
        alertname: AgentFlaggedRatioHigh
        exp_alerts:
          - exp_labels: { severity: page, gen_ai_work_name: bad }
            exp_annotations: { summary: "bad: 25% of the last hour's runs were flagged", runbook_url: "http://localhost:9090/user/AgentFlaggedRatioHigh.md" }

  - name: the ratio sees a job's subruns though it once had a run
    interval: 1m
    input_series:
      - { series: 'effectspan:job:page_after{gen_ai_work_name="a"}', values: 0x30 }
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: 1x30
      - series: gen_ai_work_subruns_total{gen_ai_work_name="a", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 1+1x30
    alert_rule_test:
      - eval_time: 20m
        alertname: AgentFlaggedRatioHigh
        exp_alerts:
          - exp_labels: { severity: page, gen_ai_work_name: a }
            exp_annotations: { summary: "a: 100% of the last hour's runs were flagged", runbook_url: "http://localhost:9090/user/AgentFlaggedRatioHigh.md" }

  - name: a ratio that dips under a tenth for a while is still one page
    interval: 1m
    input_series:
      - { series: 'effectspan:job:page_after{gen_ai_work_name="a"}', values: 0x150 }
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="zero_effect", gen_ai_work_collector_id="1"}
        values: 6x24 9x125
      - series: gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_verdict="changed", gen_ai_work_collector_id="1"}
        values: 50x9 60x140
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="AgentFlaggedRatioHigh", alertstate="firing"})', eval_time: 24m, exp_samples: [{ labels: "{}", value: 1 }] }
      - { expr: 'ALERTS{alertname="AgentFlaggedRatioHigh"}', eval_time: 100m }

  - name: a Collector that is down pages once for both its ports, and a restart doesn't
    interval: 1m
    input_series:
      - { series: 'up{job="effectspan", instance="collector:8889"}', values: 1 0 0 1x7 0x10 }
      - { series: 'up{job="effectspan", instance="collector:8890"}', values: 1 0 0 1x7 0x10 }
    alert_rule_test:
      - { eval_time: 10m, alertname: AgentCollectorDown }
      - eval_time: 17m
        alertname: AgentCollectorDown
        exp_alerts:
          - exp_labels: { severity: page, job: effectspan }
            exp_annotations: &down
              summary: A Collector that judges agents' runs is down
              description: Until it is back, a run that did nothing may not be paged.
              runbook_url: http://localhost:9090/user/AgentCollectorDown.md

  - name: under any job's name, a Collector is known by what it served, and the job's other targets don't count
    interval: 1m
    input_series:
      - { series: 'up{job="pods", instance="a"}', values: 1x9 0x20 }
      - { series: 'up{job="pods", instance="b"}', values: 1x19 0x10 }
      - { series: 'up{job="pods", instance="database"}', values: 0x30 }
      - { series: 'gen_ai_work_last_run_time_seconds{job="pods", instance="a"}', values: 1x9 stale }
      - { series: 'gen_ai_work_last_run_time_seconds{job="pods", instance="b"}', values: 1x19 stale }
    alert_rule_test:
      - { eval_time: 9m, alertname: AgentCollectorDown }
      - eval_time: 17m
        alertname: AgentCollectorDown
        exp_alerts: [{ exp_labels: { severity: page, job: pods, others_up: "true" }, exp_annotations: *down }]
      - eval_time: 27m
        alertname: AgentCollectorDown
        exp_alerts: [{ exp_labels: { severity: page, job: pods }, exp_annotations: *down }]

  - name: a pod that was replaced is not down, and a job that has lost every target is
    interval: 1m
    input_series:
      - { series: 'up{job="otel", instance="old"}', values: 1x4 stale }
      - { series: 'gen_ai_work_last_run_time_seconds{job="otel", instance="old"}', values: 1x4 stale }
      - { series: 'up{job="otel", instance="new"}', values: _x5 1x14 stale }
    alert_rule_test:
      - { eval_time: 19m, alertname: AgentCollectorDown }
      - eval_time: 27m
        alertname: AgentCollectorDown
        exp_alerts: [{ exp_labels: { severity: page, job: otel }, exp_annotations: *down }]

  - name: a Collector that pushes is down when its own metrics stop, and another Collector's don't count
    interval: 30s
    input_series:
      - { series: 'otelcol_process_uptime_seconds_total{job="effectspan", instance="1"}', values: 0+30x10 }
      - { series: 'otelcol_process_uptime_seconds_total{job="effectspan", instance="2"}', values: _x12 0+30x28 }
      - { series: 'otelcol_process_uptime_seconds_total{job="logs", instance="3"}', values: 0+30x60 }
    alert_rule_test:
      - { eval_time: 19m, alertname: AgentCollectorDown }
      - eval_time: 29m
        alertname: AgentCollectorDown
        exp_alerts: [{ exp_labels: { severity: page, job: effectspan }, exp_annotations: *down }]

  - name: rules with no Collector are a ticket after a day, and a pushed run ends it
    interval: 1h
    input_series:
      - { series: 'gen_ai_work_runs_total{gen_ai_work_name="a", gen_ai_work_collector_id="1@1"}', values: _x25 1 }
    alert_rule_test:
      - { eval_time: 23h, alertname: AgentCollectorMissing }
      - eval_time: 24h30m
        alertname: AgentCollectorMissing
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: No Collector and no run has been seen for a day
              description: A run that did nothing may not be paged.
              runbook_url: http://localhost:9090/user/AgentCollectorMissing.md
      - { eval_time: 25h5m, alertname: AgentCollectorMissing }
