// Package words turns codes and causes into sentences, for text, HTML and JSON alike. No analysis writes any.
package words

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Detail words a cause. Its row in the table of causes may have these placeholders:
//
//	$1 to $6    a name
//	${#1}       a number
//	${#1 pod}   a number with its noun
//	${@1}       a number as an amount of the resource that $1 names
//	${_1}       a name that is a scheduler.Reason
//	${1|none}   a name, or these words if it is empty
//	${objects}  the first few of the objects, and ${object} the first alone
func Detail(d finding.Detail, objects ...finding.Object) string {
	return os.Expand(causes[d.Cause], func(key string) string {
		switch key {
		case "objects":
			return Objects(objects, 5)
		case "object":
			return Objects(objects, 1)
		case "container":
			return container(d.Names[1])
		}
		if name, otherwise, _ := strings.Cut(key, "|"); len(name) == 1 {
			return cmp.Or(d.Names[name[0]-'1'], otherwise)
		}
		i := key[1] - '1'
		switch noun := strings.TrimSpace(key[2:]); {
		case key[0] == '_':
			return Limit(scheduler.Reason(d.Names[i]))
		case key[0] == '@':
			return amountOf(d, d.Numbers[i])
		case noun != "":
			return terminal.Count(d.Numbers[i], noun)
		}
		return strconv.FormatInt(d.Numbers[i], 10)
	})
}

// container names one of a pod's, or else the whole pod.
func container(name string) string {
	if name == "" {
		return "the pod"
	}
	return "container " + name
}

// amountOf is exact where the detail's two amounts would otherwise read the same.
func amountOf(d finding.Detail, value int64) string {
	resource := amount.Resource(d.Names[0])
	if resource.Human(d.Numbers[0]) == resource.Human(d.Numbers[1]) {
		return resource.Exact(value)
	}
	return resource.Human(value)
}

// Object names an object. A pod goes without its kind, and so does what has no namespace.
func Object(o finding.Object) string {
	switch {
	case o.Name == "" && o.Kind == kube.Pod.Name && o.Namespace != "":
		return "the pod"
	case o.Name == "":
		return o.Kind
	case o.Namespace == "":
		return o.Name
	case o.Kind == kube.Pod.Name:
		return o.Namespace + "/" + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Objects names at most so many objects, and counts the others.
func Objects(objects []finding.Object, most int) string {
	var names []string
	for _, object := range objects[:min(len(objects), most)] {
		names = append(names, Object(object))
	}
	if len(objects) > most {
		names = append(names, fmt.Sprint(len(objects)-most, " more"))
	}
	return Series(names)
}

// Series joins some items as a sentence does.
func Series(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Sentence gives some words a capital and a full stop.
func Sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

// Verdict is the word with which an answer opens.
func Verdict(v finding.Verdict) string {
	return map[finding.Verdict]string{finding.Enough: "Yes", finding.CannotTell: "Cannot tell", finding.TooFew: "No"}[v]
}

// Code is a reason as it stands in a sentence.
func Code(r scheduler.Reason) string { return strings.ReplaceAll(string(r), "_", " ") }

// Limit is a reason as it stands after "limited by".
func Limit(r scheduler.Reason) string {
	return cmp.Or(map[scheduler.Reason]string{
		scheduler.Reason(amount.Pods): "pod slots", scheduler.Cordoned: "cordons", scheduler.Taint: "taints",
		scheduler.NodeName: "nodeName", scheduler.HostPort: "host ports", scheduler.VirtualNode: "virtual nodes",
		scheduler.NodeSelector: "node selector", scheduler.NodeAffinity: "node affinity",
		scheduler.PodAffinity: "pod affinity", scheduler.PodAntiAffinity: "pod anti-affinity",
		scheduler.TopologySpread: "topology spread", scheduler.ResourceClaim: "resource claims",
		scheduler.Volume: "volumes", scheduler.VolumeLimit: "volume attach limits",
		scheduler.AttachedDisk:                  "a disk that attaches to one node",
		scheduler.NodeFeature:                   "node features",
		scheduler.Reason(admission.ByNamespace): "the namespace",
		scheduler.Redundancy: "the two-node or two-zone " +
			"rule", scheduler.MaxRequested: "--max-requested",
		scheduler.NoNodes:                           "the lack of nodes",
		scheduler.Reason(admission.ByLimitRange):    "LimitRange",
		scheduler.Reason(admission.ByPriorityClass): "PriorityClass",
		scheduler.Reason(admission.ByRuntimeClass):  "RuntimeClass",
	}[r], string(r))
}
