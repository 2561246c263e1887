# What a Collector needs in a cluster: the chart's probes, and the pod that a span came from. Pass it after collector.yaml.
extensions:
  health_check:
    endpoint: ${env:EFFECTSPAN_LISTEN_HOST:-127.0.0.1}:${env:EFFECTSPAN_HEALTH_PORT:-13133}

processors:
  k8s_attributes:
    # A job's first spans would otherwise have no namespace, and so be another job's.
    wait_for_metadata: true
    extract:
      metadata: [k8s.namespace.name, k8s.pod.name]

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      processors: [memory_limiter, k8s_attributes, transform/gen_ai_work]
