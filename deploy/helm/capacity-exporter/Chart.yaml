apiVersion: v2
name: capacity-exporter
description: A Prometheus exporter, dashboards and alerts about the capacity of a Kubernetes cluster
type: application
# A release sets both, with helm package --version and --app-version.
version: 0.0.0-dev
appVersion: dev
keywords: [prometheus, exporter, capacity, grafana]
