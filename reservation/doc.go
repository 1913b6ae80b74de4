// Package reservation accounts for the gap between a Kubernetes node's capacity
// and its allocatable:
//
//	allocatable = capacity - kube-reserved - system-reserved - hard eviction threshold - huge pages
//
// [Explain] splits that gap on a real node and compares it with the provider's
// policy. [Predict] works it out for a machine that does not exist yet.
//
// The package is pure and safe for concurrent use. It imports only the standard
// library and Kubernetes' quantity parser.
package reservation
