package kube

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const autoscalerStatusKey = "status"

// ErrAutoscalerStatus is what is wrong with a status that cannot be read.
var ErrAutoscalerStatus = errors.New("the ConfigMap kube-system/cluster-autoscaler-status does not have the YAML " +
	"that cluster-autoscaler has written since 1.30, so its limits are unknown: give maxNodes in the config")

// AutoscalerStatus is the fields that we read of what cluster-autoscaler says of itself.
type AutoscalerStatus struct {
	AutoscalerStatus string `json:"autoscalerStatus"`
	ClusterWide      struct {
		Health struct {
			Status string `json:"status,omitempty"`
		} `json:"health"`
	} `json:"clusterWide"`
	NodeGroups []NodeGroupStatus `json:"nodeGroups,omitempty"`
}

// NodeGroupStatus is one of the groups that cluster-autoscaler resizes. It says nothing of the group's nodes.
type NodeGroupStatus struct {
	Name   string `json:"name"`
	Health struct {
		Status     string `json:"status,omitempty"`
		NodeCounts struct {
			Registered struct {
				Total uint32 `json:"total"`
			} `json:"registered"`
		} `json:"nodeCounts"`
		CloudProviderTarget uint32 `json:"cloudProviderTarget"`
		MinSize             uint32 `json:"minSize"`
		// MaxSize is nil while cluster-autoscaler has no figures for the group.
		MaxSize *uint32 `json:"maxSize,omitempty"`
	} `json:"health"`
	ScaleUp struct {
		Status      string `json:"status,omitempty"`
		BackoffInfo struct {
			ErrorCode string `json:"errorCode,omitempty"`
		} `json:"backoffInfo"`
	} `json:"scaleUp"`
}

// ParseAutoscalerStatus reads cluster-autoscaler's ConfigMap. Its only error is ErrAutoscalerStatus.
func ParseAutoscalerStatus(configMap *corev1.ConfigMap) (*AutoscalerStatus, error) {
	var status AutoscalerStatus
	if err := yaml.Unmarshal([]byte(configMap.Data[autoscalerStatusKey]), &status); err != nil ||
		status.AutoscalerStatus == "" {
		return nil, ErrAutoscalerStatus
	}
	return &status, nil
}

// trimAutoscalerStatus writes the status again without its times, and without the cloud's messages, which may name
// accounts. Of a status that cannot be read it keeps nothing.
func trimAutoscalerStatus(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	trimmed := &corev1.ConfigMap{TypeMeta: configMap.TypeMeta, ObjectMeta: nameOf(configMap)}
	if status, err := ParseAutoscalerStatus(configMap); err == nil {
		text, _ := yaml.Marshal(status) // its types always encode
		trimmed.Data = map[string]string{autoscalerStatusKey: string(text)}
	}
	return trimmed
}
