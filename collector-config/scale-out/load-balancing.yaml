# Sends all the spans of a trace to one replica. Pass it after gateway.yaml. Each replica runs ../processor.yaml.
exporters:
  load_balancing:
    routing_key: traceID
    resolver:
      # Every gateway needs the same list. The dns and k8s resolvers work too, but each change moves traces.
      static:
        hostnames: ${env:EFFECTSPAN_REPLICAS} # such as ["replica-1:4317", "replica-2:4317"]
    protocol:
      otlp:
        tls:
          insecure: ${env:EFFECTSPAN_REPLICAS_INSECURE:-true}
        # Spans wait for their own replica. Another one would judge a run without the rest of its trace.
        retry_on_failure:
          max_elapsed_time: 0s
          # The default, 30s and up to half as much again, would keep evidence back for longer than its run waits.
          max_interval: 5s
        # The exporter makes a request of each trace, and the queue counts requests.
        sending_queue:
          queue_size: 100000

service:
  pipelines:
    traces:
      exporters: [load_balancing]
