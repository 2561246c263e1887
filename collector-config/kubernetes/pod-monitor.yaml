# Each pod is scraped directly, since each has counters of its own.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: effectspan
  labels:
    app.kubernetes.io/part-of: effectspan
spec:
  # The job is then "effectspan", so a pod is known to be down even if it never served a metric.
  jobLabel: app.kubernetes.io/part-of
  selector:
    matchLabels:
      app.kubernetes.io/part-of: effectspan
  podMetricsEndpoints:
    - { port: metrics, interval: 30s }
    - { port: jobs, interval: 5s }
    - { port: recent, interval: 5s }
