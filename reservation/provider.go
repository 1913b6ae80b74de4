package reservation

import (
	"fmt"
	"slices"
	"strings"
)

// Provider names a Kubernetes distribution whose policy this package knows.
type Provider string

type provider struct {
	name   Provider
	source string
	// Any one of these marks a node as the provider's. A providerID would not:
	// it names the cloud, which other distributions run on too.
	labels           []string
	versionSubstring string
	osImageSubstring string
	// rules lists the default for a version before its alternatives.
	rules []rule
	// candidates lists the machines that a node may be, the likeliest first. Without
	// it, the rules need only what the Node shows.
	candidates func(Node, machine) []machine
	// completeMachine fills in what a prediction needs beyond the machine's size.
	completeMachine func(Machine, *machine) (caveat string)
}

// providers is in the order of detection.
var providers = []*provider{&openshift, &gke, &eks, &aks, &ack, &k3s, &kubeadm}

// Providers lists the known providers in alphabetical order.
func Providers() []Provider {
	names := make([]Provider, len(providers))
	for i, p := range providers {
		names[i] = p.name
	}
	slices.Sort(names)
	return names
}

// ParseProvider finds a provider by name, in any case. Its error lists the known ones.
func ParseProvider(name string) (Provider, error) {
	if p := providerNamed(Provider(strings.ToLower(name))); p != nil {
		return p.name, nil
	}
	var known []string
	for _, p := range Providers() {
		known = append(known, string(p))
	}
	return "", fmt.Errorf("unknown provider %q: the known ones are %s", name, strings.Join(known, ", "))
}

func providerNamed(name Provider) *provider {
	for _, p := range providers {
		if p.name == name {
			return p
		}
	}
	return nil
}

func detect(node Node) *provider {
	for _, p := range providers {
		if slices.ContainsFunc(p.labels, node.hasLabel) ||
			p.versionSubstring != "" && strings.Contains(node.KubeletVersion, p.versionSubstring) ||
			p.osImageSubstring != "" && strings.Contains(node.OSImage, p.osImageSubstring) {
			return p
		}
	}
	return nil
}
