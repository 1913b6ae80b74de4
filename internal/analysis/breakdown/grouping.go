package breakdown

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Grouping is what a row stands for: one key, or several that are crossed, with commas between them.
type Grouping string

// The keys that name no label.
const (
	ByNode      Grouping = "node"
	ByPool      Grouping = "pool"
	ByZone      Grouping = "zone"
	ByNamespace Grouping = "namespace"
	ByWorkload  Grouping = "workload"
	ByPod       Grouping = "pod"
	ByContainer Grouping = "container"
)

// The keys that only a Page has. A team is the value of the exporter's team label.
const (
	ByInstanceType Grouping = "instance-type"
	ByTeam         Grouping = "team"
	Ungrouped      Grouping = "none"
)

// ByNodeLabel is the key of a node label.
func ByNodeLabel(key string) Grouping { return Grouping(nodeLabelPrefix + key) }

// The prefixes of the keys that name a label.
const (
	nodeLabelPrefix = "node-label:"
	podLabelPrefix  = "label:"
)

// KeyNames lists the keys for a person.
const KeyNames = "node, pool, zone, node-label:KEY, namespace, workload, pod, container or label:KEY"

// ParseGrouping reads "KEY[,KEY...]". A key that is repeated counts once.
func ParseGrouping(text string) (Grouping, error) {
	const maxKeys = 16
	var keys []string
	for key := range strings.SplitSeq(text, ",") {
		key = strings.TrimSpace(key)
		if err := Grouping(key).checkKey(); err != nil {
			return "", err
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		if len(keys) > maxKeys {
			return "", fmt.Errorf("at most %d keys can be crossed", maxKeys)
		}
	}
	return Grouping(strings.Join(keys, ",")), nil
}

func (g Grouping) checkKey() error {
	switch g {
	case ByNode, ByPool, ByZone, ByNamespace, ByWorkload, ByPod, ByContainer:
		return nil
	}
	if !g.isNodeLabel() && !g.isPodLabel() {
		return fmt.Errorf("%q is not %s", g, KeyNames)
	}
	if len(validation.IsQualifiedName(g.Label())) > 0 {
		return fmt.Errorf("%q does not end in a label's key, such as team or app.kubernetes.io/name", g)
	}
	return nil
}

// Keys lists the keys in the order given.
func (g Grouping) Keys() []Grouping {
	var keys []Grouping
	for key := range strings.SplitSeq(string(g), ",") {
		keys = append(keys, Grouping(key))
	}
	return keys
}

// GroupsNodes reports whether every key is of a node.
func (g Grouping) GroupsNodes() bool {
	return !slices.ContainsFunc(g.Keys(), func(key Grouping) bool { return !key.isOfNode() })
}

// Has reports whether each row has one value of a key, which was given or follows from one that was.
func (g Grouping) Has(key Grouping) bool { return slices.Contains(g.impliedKeys(), key) }

// impliedKeys adds what identifies a row: a workload is in a namespace, and a container in a workload or a pod.
func (g Grouping) impliedKeys() []Grouping {
	given := g.Keys()
	var keys []Grouping
	for _, key := range given {
		implied := []Grouping{key}
		switch {
		case key == ByNode:
			implied = []Grouping{ByNode, ByPool}
		case key == ByPod:
			implied = []Grouping{ByNamespace, ByPod, ByNode, ByPool}
		case key == ByWorkload:
			implied = []Grouping{ByNamespace, ByWorkload}
		case key == ByContainer && !slices.Contains(given, ByPod):
			implied = []Grouping{ByNamespace, ByWorkload, ByContainer}
		}
		for _, one := range implied {
			if !slices.Contains(keys, one) {
				keys = append(keys, one)
			}
		}
	}
	return keys
}

// The methods below are of a single key.

func (g Grouping) isNodeLabel() bool { return strings.HasPrefix(string(g), nodeLabelPrefix) }

func (g Grouping) isPodLabel() bool { return strings.HasPrefix(string(g), podLabelPrefix) }

func (g Grouping) isOfNode() bool {
	return g == ByNode || g == ByPool || g == ByZone || g == ByInstanceType || g == Ungrouped || g.isNodeLabel()
}

// Label is the key without its prefix.
func (g Grouping) Label() string { return string(g[strings.IndexByte(string(g), ':')+1:]) }
