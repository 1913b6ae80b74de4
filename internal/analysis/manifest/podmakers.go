package manifest

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podFields is what an object has of the fields by which operators describe pods.
type podFields struct {
	found bool
	// templates counts the lists of containers.
	templates int
}

// podFieldEndings match the ends of field names, so that "replicas" also finds "workerReplicas".
var podFieldEndings = []string{
	"containers", "replicas", "replicacount", "instances", "parallelism", "image", "imagename",
	"podtemplate", "podspec", "nodeselector", "tolerations", "nodesets", "chart",
}

func (f *podFields) find(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			f.find(item)
		}
	case map[string]any:
		for name, member := range value {
			if name == "containers" {
				f.templates++
			}
			isSize := name == "cpu" || name == "memory"
			f.found = f.found || isSize || hasAnySuffix(strings.ToLower(name), podFieldEndings)
			f.find(member)
		}
	}
}

func hasAnySuffix(text string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// podMaking says whether objects of a kind lead to pods.
type podMaking uint8

const (
	makesNoPods podMaking = iota
	// presumablyNoPods is a custom resource that we do not know, but that reads as a setting and shows no sign of pods.
	presumablyNoPods
	mayMakePods
)

var coreScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	_ = corev1.AddToScheme(scheme) // registering the API's own types cannot fail
	return scheme
})

func podMakingOf(kind kube.Kind, fields podFields) podMaking {
	group := kube.Group(kind.APIVersion)
	isOpenShiftTemplate := kind.Name == "Template" && (group == "" || group == "template.openshift.io")
	switch {
	case group == "" && coreScheme().Recognizes(corev1.SchemeGroupVersion.WithKind(kind.Name)):
		return makesNoPods
	case isOpenShiftTemplate, group == "gateway.networking.k8s.io" && kind.Name == "Gateway":
		return mayMakePods
	case isKnownPodless(kind):
		return makesNoPods
	// The core group has no such kind, so it is misspelt, and may be meant as a Pod or a quota.
	case group == "":
		return mayMakePods
	case strings.HasSuffix(kind.Name, "Template"), !fields.found && hasAnySuffix(kind.Name, settingEndings):
		return presumablyNoPods
	}
	return mayMakePods
}
