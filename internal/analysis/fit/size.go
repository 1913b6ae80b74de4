package fit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// sizesQuestion is about a pod that has one container with these requests, and only the limits that Kubernetes demands.
func (p Params) sizesQuestion(replicas int64) (*Question, error) {
	requests, err := p.requests()
	if err != nil {
		return nil, err
	}
	resources := corev1.ResourceRequirements{Requests: requests, Limits: corev1.ResourceList{}}
	for name, request := range requests {
		if admission.NeedsLimit(name) {
			resources.Limits[name] = request
		}
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(p.Namespace, p.DefaultNamespace, corev1.NamespaceDefault)},
		Spec: corev1.PodSpec{
			Containers:        []corev1.Container{{Name: "main", Resources: resources}},
			PriorityClassName: p.PriorityClass,
		},
	}
	for _, text := range p.Tolerations {
		toleration := parseToleration(text)
		if err := admission.ValidateToleration(toleration); err != nil {
			return nil, paramError("toleration", "%s: %w", text, err)
		}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
	}
	return &Question{Workloads: []Workload{{Pod: pod, Replicas: replicas}}, MissingUnits: p.missingUnits()}, nil
}

func (p Params) requests() (corev1.ResourceList, error) {
	requests := corev1.ResourceList{}
	for _, standard := range []struct{ name, text string }{{"cpu", p.CPU}, {"memory", p.Memory}} {
		if standard.text == "" {
			continue
		}
		if err := addRequest(requests, standard.name, standard.text); err != nil {
			// Some causes name the resource already.
			return nil, paramError(standard.name, "%s", strings.TrimPrefix(err.Error(), standard.name+": "))
		}
	}
	for _, pair := range p.Resources {
		name, text, paired := strings.Cut(pair, "=")
		if !paired {
			return nil, paramError("resource", "%q is not NAME=QUANTITY, such as nvidia.com/gpu=1", pair)
		}
		if err := addRequest(requests, name, text); err != nil {
			return nil, paramError("resource", "%w", err)
		}
	}
	return requests, nil
}

func addRequest(requests corev1.ResourceList, name, text string) error {
	if _, given := requests[corev1.ResourceName(name)]; given {
		return fmt.Errorf("%s is given twice", name)
	}
	quantity, err := amount.ParseQuantity(text)
	if err != nil {
		return err
	}
	requests[corev1.ResourceName(name)] = quantity
	return admission.ValidateRequest(corev1.ResourceName(name), quantity)
}

// MissingUnits holds the sizes that are valid, but whose unit seems to have been left out. 0 stands for none.
type MissingUnits struct {
	// MemoryBytes is under 1Mi, and Cores a round number that is most likely millicores.
	MemoryBytes, Cores int64
}

func (p Params) missingUnits() MissingUnits {
	var missing MissingUnits
	if bytes, _ := amount.Memory.Parse(p.Memory); bytes < 1<<20 {
		missing.MemoryBytes = bytes
	}
	if cores, _ := strconv.ParseInt(p.CPU, 10, 64); cores >= 100 && cores%50 == 0 {
		missing.Cores = cores
	}
	return missing
}

// parseToleration reads a taint as kubectl writes one. What is left out matches anything.
func parseToleration(text string) corev1.Toleration {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, valued := strings.Cut(pair, "=")
	toleration := corev1.Toleration{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	if !valued && key != "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	return toleration
}
