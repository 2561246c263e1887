file_format: definition/2
metrics:
  - name: gen_ai.work.flagged_run
    instrument: gauge
    unit: "{run}"
    brief: One short-lived series for each flagged run or subrun. Made by the Collector.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric

  - name: gen_ai.work.last_run.time
    instrument: gauge
    unit: s
    brief: When the job's last run ended, in seconds since the epoch. Made by the Collector.
    stability: development
    attributes:
      - ref_group: attributes.gen_ai.work.metric
