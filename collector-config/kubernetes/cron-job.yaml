# An agent on a schedule. Its image has effectspan installed, and an effectspan.toml with the same schedule.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-report
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # After 86 (flagged) or 87 (not judged good) the agent has run, and a retry would repeat its side effects.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: { containerName: agent, operator: In, values: [86, 87] }
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: agent
              image: registry.example.com/nightly-report:1.0.0
              command: [effectspan, run, --name, nightly-report, --expect, out/report.md, --, python, agent.py]
              env:
                - name: POD
                  valueFrom: { fieldRef: { fieldPath: metadata.name } }
                - name: POD_NAMESPACE
                  valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
                - name: OTEL_EXPORTER_OTLP_ENDPOINT
                  value: http://effectspan.monitoring:4318
                - name: OTEL_RESOURCE_ATTRIBUTES
                  value: deployment.environment.name=production,service.namespace=reports,k8s.namespace.name=$(POD_NAMESPACE),k8s.pod.name=$(POD)
