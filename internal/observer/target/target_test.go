package target

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
)

func TestPick(t *testing.T) {
	web := map[string]string{"app": "web"}
	var pods []any
	for _, m := range []metav1.ObjectMeta{
		{Namespace: "y", Name: "web-2", Labels: web}, {Namespace: "x", Name: "web-2", Labels: web},
		{Namespace: "z", Name: "web-10", Labels: web}, {Namespace: "x", Name: "db"},
	} {
		pods = append(pods, &Target{ObjectMeta: m})
	}
	for name, c := range map[string]struct {
		ref  indicant.TargetRef
		want string
	}{
		"names sort as text":            {indicant.TargetRef{Labels: web}, "z/web-10"},
		"the namespace breaks a tie":    {indicant.TargetRef{Labels: web, Index: 2}, "y/web-2"},
		"past the end":                  {indicant.TargetRef{Labels: web, Index: 3}, "IndexOutOfRange"},
		"before the start":              {indicant.TargetRef{Labels: web, Index: -1}, "IndexOutOfRange"},
		"an empty label must be there":  {indicant.TargetRef{Labels: map[string]string{"app": ""}}, "IndexOutOfRange"},
		"a name beats labels and index": {indicant.TargetRef{Name: "db", Labels: web, Index: 9}, "x/db"},
		"a name in two namespaces":      {indicant.TargetRef{Name: "web-2"}, "TargetAmbiguous"},
		"an unknown name":               {indicant.TargetRef{Name: "cache"}, "TargetNotFound"},
	} {
		var got string
		if found, fault := pick(c.ref, pods); fault != nil {
			got = string(fault.Reason)
		} else {
			got = found.Namespace + "/" + found.Name
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTemplatesSeeNothingMore(t *testing.T) {
	meta := metav1.ObjectMeta{
		Name:        "n",
		UID:         "u",
		Labels:      map[string]string{"k": "v"},
		Annotations: map[string]string{"secret": "s"},
	}
	node := &corev1.Node{
		ObjectMeta: meta,
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: "InternalIP", Address: "10.0.0.1"}}},
	}
	meta.Namespace = "ns"
	pod := &corev1.Pod{
		ObjectMeta: meta,
		Spec: corev1.PodSpec{
			NodeName:   "host",
			Containers: []corev1.Container{{Env: []corev1.EnvVar{{Value: "s"}}}},
		},
	}
	for want, object := range map[string]any{
		"map[metadata:map[labels:map[k:v] name:n] status:map[addresses:[map[address:10.0.0.1 type:InternalIP]]]]": node,
		"map[metadata:map[labels:map[k:v] name:n namespace:ns] spec:map[nodeName:host]]":                          pod,
	} {
		reduced, err := toTarget(object)
		if got := fmt.Sprint(reduced.(*Target).Fields()); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
