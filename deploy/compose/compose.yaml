# The example cluster with Prometheus, Alertmanager and Grafana, on loopback only:
#   docker compose -f deploy/compose/compose.yaml up --build
name: capacity-exporter

services:
  exporter:
    build: ../..
    command: [serve, --demo]
    read_only: true
    ports: ["127.0.0.1:9847:9847"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../alerts/rules.yaml:/etc/prometheus/rules.yaml:ro

  alertmanager:
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../../alerts/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/cluster.json
    volumes:
      - ./grafana-datasources.yaml:/etc/grafana/provisioning/datasources/capacity.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/capacity.yaml:ro
      - ../../dashboards:/etc/grafana/dashboards:ro
