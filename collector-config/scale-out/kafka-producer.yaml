# Sends all the spans of a trace to one partition. Pass it after gateway.yaml.
exporters:
  kafka:
    brokers: ${env:EFFECTSPAN_KAFKA_BROKERS} # such as ["kafka-1:9092", "kafka-2:9092"]
    traces:
      topic: ${env:EFFECTSPAN_KAFKA_TOPIC:-otlp_spans}
    partition_traces_by_id: true
    producer:
      required_acks: all
    # With no queue, a span is acknowledged only once Kafka has it.
    sending_queue:
      enabled: false

service:
  pipelines:
    traces:
      exporters: [kafka]
