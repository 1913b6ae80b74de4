// Package metricsserver reads a Node's or Pod's present usage from the metrics.k8s.io API.
// It imports source, obi, indicant and that API's client.
package metricsserver

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/source"
)

// Source makes one request to metrics-server for each reading.
type Source struct {
	Client metricsclient.MetricsV1beta1Interface
}

// Describe offers only "time", Arbiter's word for the reading of the moment.
func (Source) Describe() source.Description {
	return source.Description{Aggregations: []string{"time"}}
}

// Read returns whole millicores or bytes; a pod's containers are summed before rounding.
func (s Source) Read(ctx context.Context, request *obi.GetMetricsRequest, _ string) (source.Reading, error) {
	name := corev1.ResourceName(request.GetMetricName())
	if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
		return source.Reading{}, status.Errorf(codes.InvalidArgument, "metrics-server has cpu and memory, not %q", name)
	}
	parts, err := s.usage(ctx, request)
	if err != nil {
		return source.Reading{}, err
	}
	var total resource.Quantity
	complete := len(parts) > 0
	for _, part := range parts {
		amount, reported := part[name]
		complete = complete && reported
		total.Add(amount)
	}
	if !complete {
		return source.Reading{}, status.Errorf(codes.NotFound, "metrics-server's reading lacks %s", name)
	}
	amount, unit := total.Value(), source.Bytes
	if name == corev1.ResourceCPU {
		amount, unit = total.MilliValue(), source.Millicores
	}
	return source.Reading{Timestamp: time.Now().UnixMilli(), Value: fmt.Sprintf("%d.000", amount), Unit: unit}, nil
}

// usage is the node's usage, or that of each of the pod's containers.
func (s Source) usage(ctx context.Context, request *obi.GetMetricsRequest) ([]corev1.ResourceList, error) {
	names := request.GetResourceNames()
	switch {
	case len(names) > 0 && request.GetKind() == indicant.KindNode:
		node, err := s.Client.NodeMetricses().Get(ctx, names[0], metav1.GetOptions{})
		if err != nil {
			return nil, failure(err)
		}
		return []corev1.ResourceList{node.Usage}, nil
	case len(names) > 0 && request.GetKind() == indicant.KindPod:
		pod, err := s.Client.PodMetricses(request.GetNamespace()).Get(ctx, names[0], metav1.GetOptions{})
		if err != nil {
			return nil, failure(err)
		}
		parts := make([]corev1.ResourceList, len(pod.Containers))
		for i, container := range pod.Containers {
			parts[i] = container.Usage
		}
		return parts, nil
	}
	return nil, status.Error(codes.NotFound, "metrics-server needs a Node or Pod as the target")
}

func failure(err error) error {
	if apierrors.IsNotFound(err) {
		return status.Errorf(codes.NotFound, "metrics-server has no reading, or is not installed: %v", err)
	}
	return status.Errorf(codes.Unknown, "ask metrics-server: %v", err)
}
