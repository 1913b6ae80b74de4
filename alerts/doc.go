// Package alerts holds no code, only the alerting rules, their runbooks and an
// Alertmanager example. Its tests feed the rules with the collector's output,
// and may import Prometheus' engine.
package alerts

//go:generate go run ./generate
