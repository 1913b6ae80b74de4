package kube

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations by which a namespace changes or refuses its pods.
const (
	NodeSelectorAnnotation          = "scheduler.alpha.kubernetes.io/node-selector"
	OpenShiftNodeSelectorAnnotation = "openshift.io/node-selector"
	DefaultTolerationsAnnotation    = "scheduler.alpha.kubernetes.io/defaultTolerations"
	AllowedTolerationsAnnotation    = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

// shortWord is a switch, a name or a quantity.
var shortWord = regexp.MustCompile(`^[\w./-]{1,40}$`)

// trimNamespace keeps, of the annotations, those above and those that switch or size a sidecar's injection.
func trimNamespace(n *corev1.Namespace) *corev1.Namespace {
	meta := metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, DeletionTimestamp: n.DeletionTimestamp}
	meta.Annotations = keepKeys(n.Annotations, NodeSelectorAnnotation, OpenShiftNodeSelectorAnnotation,
		DefaultTolerationsAnnotation, AllowedTolerationsAnnotation)
	for key, value := range n.Annotations {
		isSize := strings.HasPrefix(key, "config.linkerd.io/proxy-cpu-") ||
			strings.HasPrefix(key, "config.linkerd.io/proxy-memory-")
		if (isSize || NamesInjection(key)) && shortWord.MatchString(value) {
			metav1.SetMetaDataAnnotation(&meta, key, value)
		}
	}
	return &corev1.Namespace{TypeMeta: n.TypeMeta, ObjectMeta: meta}
}

// NamesInjection reports whether the key of a label or annotation reads like the switch of an injector.
func NamesInjection(key string) bool { return strings.Contains(strings.ToLower(key), "inject") }
