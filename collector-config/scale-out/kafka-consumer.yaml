# Makes a replica read its spans from Kafka. Pass it after ../processor.yaml.
receivers:
  kafka:
    brokers: ${env:EFFECTSPAN_KAFKA_BROKERS}
    traces:
      topics: ["${env:EFFECTSPAN_KAFKA_TOPIC:-otlp_spans}"]
    group_id: effectspan
    # A replica with a name of its own gets its partitions back, if it restarts within the timeout.
    group_instance_id: ${env:EFFECTSPAN_REPLICA_NAME}
    session_timeout: 2m
    initial_offset: earliest
    # An offset is committed only once its spans are on disk, and one that can never be read is passed over.
    message_marking:
      after: true
      on_permanent_error: true
    error_backoff:
      enabled: true
      initial_interval: 1s
      max_interval: 10s
      multiplier: 2

service:
  pipelines:
    traces:
      receivers: [kafka]
