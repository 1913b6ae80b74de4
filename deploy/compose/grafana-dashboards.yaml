apiVersion: 1
providers:
  - name: capacity-exporter
    folder: Capacity
    type: file
    options:
      path: /etc/grafana/dashboards
