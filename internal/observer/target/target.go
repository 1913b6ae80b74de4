// Package target finds the Node or Pod that an indicant is about, and holds only the fields of
// it that a template may see. It imports indicant, query and client-go.
package target

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
)

// Target is a Node or Pod. Its annotations, containers and the rest are never stored, so no template can reach them.
type Target struct {
	metav1.ObjectMeta
	nodeName  string
	addresses []corev1.NodeAddress
}

// toTarget is the informers' transform.
func toTarget(object any) (any, error) {
	trimMetadata := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name:            m.Name,
			Namespace:       m.Namespace,
			UID:             m.UID,
			ResourceVersion: m.ResourceVersion,
			Labels:          m.Labels,
		}
	}
	switch object := object.(type) {
	case *corev1.Node:
		return &Target{ObjectMeta: trimMetadata(object.ObjectMeta), addresses: object.Status.Addresses}, nil
	case *corev1.Pod:
		return &Target{ObjectMeta: trimMetadata(object.ObjectMeta), nodeName: object.Spec.NodeName}, nil
	}
	return object, nil
}

// Fields is the target as a template sees it, under the paths of the Kubernetes object. What is unset is absent.
func (t *Target) Fields() query.Fields {
	metadata := query.Fields{"name": t.Name, "labels": t.Labels}
	if t.Namespace != "" {
		metadata["namespace"] = t.Namespace
	}
	fields := query.Fields{"metadata": metadata}
	if t.nodeName != "" {
		fields["spec"] = query.Fields{"nodeName": t.nodeName}
	}
	if len(t.addresses) > 0 {
		addresses := make([]query.Fields, len(t.addresses))
		for i, address := range t.addresses {
			addresses[i] = query.Fields{"type": string(address.Type), "address": address.Address}
		}
		fields["status"] = query.Fields{"addresses": addresses}
	}
	return fields
}

// pick chooses among the stored objects of the right kind and namespace.
func pick(ref indicant.TargetRef, candidates []any) (*Target, *indicant.Fault) {
	selector := labels.ValidatedSetSelector(ref.Labels)
	var matches []*Target
	for _, candidate := range candidates {
		t := candidate.(*Target)
		if t.Name == ref.Name || ref.Name == "" && selector.Matches(labels.Set(t.Labels)) {
			matches = append(matches, t)
		}
	}
	where := ""
	if ref.Kind == indicant.KindPod && ref.Namespace != "" {
		where = " in namespace " + ref.Namespace
	}
	switch {
	case ref.Name != "" && len(matches) == 0:
		return nil, indicant.Faultf(indicant.TargetNotFound, "there is no %s named %q%s", ref.Kind, ref.Name, where)
	case ref.Name != "" && len(matches) > 1:
		return nil, indicant.Faultf(
			indicant.TargetAmbiguous,
			"%d namespaces have a Pod named %q: set targetRef.namespace",
			len(matches),
			ref.Name,
		)
	case ref.Name != "":
		return matches[0], nil
	case ref.Index < 0 || ref.Index >= int64(len(matches)):
		return nil, indicant.Faultf(
			indicant.IndexOutOfRange,
			"index %d is out of range: the labels %s match %d of kind %s%s",
			ref.Index,
			labels.Set(ref.Labels),
			len(matches),
			ref.Kind,
			where,
		)
	}
	slices.SortFunc(matches, func(a, b *Target) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return matches[ref.Index], nil
}
