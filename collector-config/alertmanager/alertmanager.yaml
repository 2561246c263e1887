# For an Alertmanager of your own, copy the inner route and the inhibit rule, and name your own receivers in them.
route:
  receiver: pager
  routes:
    - matchers:
        - alertname =~ "Agent(RunFlagged|FlaggedRatioHigh|JobMissed|JobKeepsFailing|JobStaysUnknown|CollectorDown)"
      receiver: pager
      # Each flagged trace is a group of its own, and resolves long before it would be repeated.
      group_by: [alertname, gen_ai_work_name, gen_ai_work_trace_id]
      group_wait: 5s
      repeat_interval: 24h
      routes:
        - matchers: [severity = ticket]
          receiver: tickets

inhibit_rules:
  # With the Collector down every job looks as if it had not run. One page is enough.
  - source_matchers: [alertname = AgentCollectorDown]
    target_matchers: [alertname = AgentJobMissed]

# Replace both addresses. A flagged run's alert resolves with time, and not because anything was fixed, so don't send that.
receivers:
  - name: pager
    webhook_configs:
      - url: http://webhook.invalid/pager
        send_resolved: false
  - name: tickets
    webhook_configs:
      - url: http://webhook.invalid/tickets
        send_resolved: false
