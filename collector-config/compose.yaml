# The whole stack: docker compose up --detach. Its ports are published on loopback only.
name: effectspan

services:
  # A new volume belongs to root, and the Collector's image runs as 10001.
  queue-owner:
    image: busybox:1.37.0
    command: [chown, "10001:10001", /queue]
    volumes: ["queue:/queue"]

  collector:
    image: otel/opentelemetry-collector-contrib:0.165.0
    command:
      - --config=/etc/effectspan/verdict.yaml
      - --config=/etc/effectspan/metrics.yaml
      - --config=/etc/effectspan/collector.yaml
    environment:
      EFFECTSPAN_LISTEN_HOST: 0.0.0.0
      EFFECTSPAN_TRACES_ENDPOINT: jaeger:14317
      EFFECTSPAN_RESOURCE_LABELS: ${EFFECTSPAN_RESOURCE_LABELS:-}
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    volumes: ["./:/etc/effectspan:ro", "queue:/var/lib/otelcol/queue"]
    depends_on:
      queue-owner: { condition: service_completed_successfully }
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.13.0
    command: [--config=/etc/jaeger/jaeger.yaml]
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
      JAEGER_UI_CONFIG: /etc/jaeger/ui.json
    ports: ["127.0.0.1:16686:16686"]
    volumes: ["./jaeger:/etc/jaeger:ro"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus, --web.user-assets=/runbooks]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "../docs/runbooks:/runbooks:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command: [--config.file=/etc/alertmanager/alertmanager.yaml, --storage.path=/alertmanager]
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/effectspan.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
    restart: unless-stopped

volumes:
  queue:
  prometheus:
  alertmanager:
