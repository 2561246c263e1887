apiVersion: 1
providers:
  - name: effectspan
    type: file
    options:
      path: /etc/grafana/dashboards
