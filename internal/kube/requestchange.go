package kube

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// RequestChange gives one container of a workload new requests. An unknown amount stays as it is.
// A static pod, or one with no controller, is a workload of the kind Pod.
type RequestChange struct {
	Namespace, Kind, Name, Container string
	CPU, Memory                      amount.Optional
}
