package kubelet

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Endpoint is what is read of a kubelet.
type Endpoint uint8

// The endpoints.
const (
	Configz Endpoint = iota
	Stats
)

// An endpoint is what differs between the Endpoints.
type endpoint struct {
	kind          kube.Kind
	path, subject string
	// permission is the RBAC rule that the kubelet itself requires.
	permission string
	timeout    time.Duration
	maxMiB     int
	decode     func([]byte) (kube.Object, error)
}

func (e Endpoint) describe() endpoint {
	if e == Stats {
		// A summary is about 5 KiB for each pod, and a kubelet that is short of memory is slow to give it.
		return endpoint{
			kind: kube.Stats, path: "/stats/summary", subject: "stats", permission: `"get" on "nodes/stats"`,
			timeout: 15 * time.Second, maxMiB: 8, decode: decodeStats,
		}
	}
	// A real /configz is about 4 KiB.
	return endpoint{
		kind: kube.Kubelet, path: "/configz", subject: "settings",
		permission: `"get" on "nodes/configz", which kubelets honour from Kubernetes 1.33`,
		timeout:    5 * time.Second, maxMiB: 1, decode: decodeConfigz,
	}
}

func decodeConfigz(body []byte) (kube.Object, error) {
	var configz struct {
		Kubelet *reservation.KubeletConfig `json:"kubeletconfig"`
	}
	if err := json.Unmarshal(body, &configz); err != nil {
		return nil, fmt.Errorf("/configz is not a kubelet's configuration: %w", err)
	}
	if configz.Kubelet == nil {
		return nil, errors.New("/configz has no kubeletconfig")
	}
	if _, err := reservation.ParseKubeletConfig(*configz.Kubelet); err != nil {
		return nil, fmt.Errorf("/configz: %w", err)
	}
	return &kube.KubeletConfigz{Config: *configz.Kubelet}, nil
}

func decodeStats(body []byte) (kube.Object, error) {
	var summary struct {
		Node *kube.NodeStats `json:"node"`
		Pods []kube.PodStats `json:"pods"`
	}
	if err := json.Unmarshal(body, &summary); err != nil {
		return nil, fmt.Errorf("/stats/summary is not a kubelet's summary: %w", err)
	}
	if summary.Node == nil {
		return nil, errors.New("/stats/summary has no node")
	}
	return &kube.KubeletStats{Node: *summary.Node, Pods: summary.Pods}, nil
}
