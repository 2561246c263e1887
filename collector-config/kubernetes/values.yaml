# For the chart open-telemetry/opentelemetry-collector. The configuration is this project's files, in the ConfigMap
# "effectspan". docs/kubernetes.md has the commands.
mode: statefulset
fullnameOverride: effectspan
replicaCount: 2

image:
  repository: otel/opentelemetry-collector-contrib
  tag: 0.165.0

configMap:
  create: false
command:
  extraArgs:
    - --config=/etc/effectspan/verdict.yaml
    - --config=/etc/effectspan/metrics.yaml
    - --config=/etc/effectspan/collector.yaml
    - --config=/etc/effectspan/cluster.yaml
extraEnvs:
  - { name: EFFECTSPAN_LISTEN_HOST, value: 0.0.0.0 }
  - { name: EFFECTSPAN_TRACES_ENDPOINT, value: "tempo.monitoring:4317" } # your trace store
  - { name: EFFECTSPAN_RESOURCE_LABELS, value: k8s.namespace.name }
extraVolumes:
  - { name: effectspan, configMap: { name: effectspan } }
extraVolumeMounts:
  - { name: effectspan, mountPath: /etc/effectspan, readOnly: true }
  - { name: queue, mountPath: /var/lib/otelcol }
statefulset:
  volumeClaimTemplates:
    - metadata: { name: queue }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 2Gi } } }
podSecurityContext:
  fsGroup: 10001
podLabels:
  app.kubernetes.io/part-of: effectspan
resources:
  requests: { cpu: 100m, memory: 640Mi }
  limits: { memory: 640Mi }

# A pod that is stopping gets no new connections, and is still scraped. This needs Kubernetes 1.30.
lifecycleHooks:
  preStop:
    sleep: { seconds: 15 }

ports:
  metrics: { enabled: true, containerPort: 8888, servicePort: 8888, protocol: TCP }
  jobs: { enabled: true, containerPort: 8889, servicePort: 8889, protocol: TCP }
  recent: { enabled: true, containerPort: 8890, servicePort: 8890, protocol: TCP }
  jaeger-compact: { enabled: false }
  jaeger-thrift: { enabled: false }
  jaeger-grpc: { enabled: false }
  zipkin: { enabled: false }

# What k8s_attributes reads.
clusterRole:
  create: true
  rules:
    - { apiGroups: [""], resources: [pods, namespaces], verbs: [get, list, watch] }
