# For an Alertmanager of your own, copy the templates, the inner route and the inhibit rule, and name your own receivers.
templates: [effectspan.tmpl]

route:
  receiver: pager
  routes:
    - matchers:
        - alertname =~ "Agent(RunFlagged|FlaggedRatioHigh|Job(Missed|KeepsFailing|StaysUnknown|StoppedHavingEffects)|Collector(Down|Missing))"
      receiver: pager
      # A job's flagged runs are one incident. The first pages at once, and later ones are told together.
      group_by: [alertname, gen_ai_work_name, deployment_environment_name, service_namespace, gen_ai_work_resource]
      group_wait: 5s
      group_interval: 5m
      repeat_interval: 24h
      routes:
        - matchers: [severity = ticket]
          receiver: tickets
        # Someone is waiting for each test.
        - matchers: [gen_ai_work_test_run = true]
          group_by: ["..."]

inhibit_rules:
  # With every Collector down, every job looks as if it had not run. One page is enough.
  - source_matchers: [alertname = AgentCollectorDown, others_up != true]
    target_matchers: [alertname = AgentJobMissed]

# Replace both addresses. A flagged run's alert resolves with time, and not because anything was fixed, so don't send that.
# docs/alerts.md has receivers for Slack and PagerDuty.
receivers:
  - name: pager
    webhook_configs:
      - url: http://webhook.invalid/pager
        send_resolved: false
  - name: tickets
    webhook_configs:
      - url: http://webhook.invalid/tickets
        send_resolved: false
